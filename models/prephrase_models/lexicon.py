"""Which subwords translate each other in one corpus. The aligner uses it as a prior."""

from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from prephrase.errors import SetupError
from prephrase_models.runtime import Floats

_FORMAT = 1

Keys = NDArray[np.int64]


def pair_keys(source_ids: NDArray[np.intp], target_ids: NDArray[np.intp]) -> Keys:
    """One number for each two subwords, the same in both directions of translation."""
    low, high = np.minimum.outer(source_ids, target_ids), np.maximum.outer(source_ids, target_ids)
    return np.asarray(low.astype(np.int64) << 32 | high, dtype=np.int64)


class Lexicon:
    def __init__(self, keys: Keys, bonuses: Floats) -> None:
        """`keys` are sorted, and made of the subword ids of LaBSE."""
        self._keys, self._bonuses = keys, bonuses

    def bonus(self, source_ids: NDArray[np.intp], target_ids: NDArray[np.intp]) -> Floats:
        keys = pair_keys(source_ids, target_ids)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._bonuses[places], np.float32(0))

    def to_bytes(self) -> bytes:
        file = BytesIO()
        np.savez_compressed(file, format=_FORMAT, keys=self._keys, bonuses=self._bonuses)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            if saved["format"] != _FORMAT:
                raise SetupError(f"{path} was made by a newer Prephrase")
            return cls(saved["keys"], saved["bonuses"])
