"""Finds cuBLAS for CTranslate2, whose wheels need version 12 and look only in system folders."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

_NAME = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"
# Where pip puts it: NVIDIA's wheels for Linux and Windows, and torch's CUDA 12 builds for Windows.
_PACKAGE_FOLDERS = ("nvidia/cublas/lib", "nvidia/cublas/bin", "torch/lib")


@cache
def load_cublas() -> bool:
    """Once it is in the process, CTranslate2 finds it by name."""
    folders = [Path(root, folder) for root in sys.path for folder in _PACKAGE_FOLDERS]
    if toolkit := os.environ.get("CUDA_PATH"):
        folders.append(Path(toolkit, "bin"))
    for library in (_NAME, *(str(folder / _NAME) for folder in folders if folder.is_absolute())):
        try:
            ctypes.CDLL(library)
        except OSError:
            continue
        return True
    return False
