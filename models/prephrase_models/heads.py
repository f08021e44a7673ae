"""The selector's trained weights, as a small JSON file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from prephrase.errors import SetupError
from prephrase_models.catalogue import SELECTOR_FILE
from prephrase_models.features import TRANSLATION_FEATURES, WORD_FEATURES

SHIPPED = Path(__file__).with_name(SELECTOR_FILE)
_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Heads:
    trained_on: str
    selector: dict[str, float]  # By feature. A difference of scores is a guess at chrF gained.
    margin: float
    detector: dict[str, float]  # By feature, for the log-odds that a word is wrong.
    detector_bias: float
    severity_from: list[float]  # The probabilities at which minor, major and critical begin.

    def to_bytes(self) -> bytes:
        return (json.dumps({"format": _FORMAT, **asdict(self)}, indent=2) + "\n").encode()

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") != _FORMAT:
                raise SetupError(f"{path} was made by a newer Prephrase")
            heads = cls(**fields)
            if (*heads.selector, *heads.detector) == (*TRANSLATION_FEATURES, *WORD_FEATURES):
                return heads
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise SetupError(f"{path} is damaged; train the selector again")
