"""A bounded memory for batch functions, shared between threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class BatchMemo(Generic[Key, Value]):
    """Computes only the keys that it has not seen lately, in one call."""

    def __init__(
        self,
        compute: Callable[[list[Key]], Sequence[Value]],
        capacity: int,
        size: Callable[[Value], int] = lambda _: 1,
    ) -> None:
        self._compute, self._free, self._size = compute, capacity, size
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        with self._lock:
            found = {key: self._values[key] for key in keys if key in self._values}
            for key in found:
                self._values.move_to_end(key)
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            computed = dict(zip(missing, self._compute(missing), strict=True))
            self._remember(computed)
            found |= computed
        return [found[key] for key in keys]

    def _remember(self, computed: dict[Key, Value]) -> None:
        with self._lock:
            for key, value in computed.items():
                if key not in self._values:
                    self._values[key] = value
                    self._free -= self._size(value)
            while self._free < 0:
                self._free += self._size(self._values.popitem(last=False)[1])
