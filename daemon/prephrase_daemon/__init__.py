"""The service: batching, budgets and the network edges."""

import ctypes
import os
import platform

# The daemon gives each core a batch. Libraries' own thread pools would only fight over them.
for _variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(_variable, "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
# Engines and converters are started as programs, and gRPC's fork handlers would log each start.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

# glibc would give each model thread a heap of its own, and each would keep its largest batch.
if platform.libc_ver()[0] == "glibc":
    _M_ARENA_MAX = -8
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
