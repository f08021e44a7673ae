"""The daemon, which also lists in its folder the threads that CTranslate2 computes on."""

import threading

import psutil

from prephrase_connectors import background
from prephrase_models.runtime import Int8Runtime
from prephrase_proto.home import home

_place, _one_at_a_time = Int8Runtime.place, threading.Lock()


def _native_threads():
    found = {thread.id for thread in psutil.Process().threads()}
    return found - {thread.native_id for thread in threading.enumerate()}


def place(*arguments):
    with _one_at_a_time, (home() / "kernel-threads").open("a") as listing:
        before = _native_threads()
        model = _place(*arguments)
        print(*_native_threads() - before, file=listing)
    return model


if __name__ == "__main__":
    Int8Runtime.place = place
    background.main()
