"""A folder that `train` wrote: its record, and where its models lie."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from prephrase.errors import SetupError
from prephrase.languages import LanguagePair

RECORD_FILE = "training.json"
WEIGHTS, INT8, PREORDERER = "weights", "int8", "preorder"
HEAD_FILE = "head.npz"

_FORMAT = 1


@dataclass(frozen=True)
class Record:
    kind: str  # The word after `train`.
    source: str
    target: str
    base: str
    pattern: str = ""
    test_pattern: str = ""
    made: dict[str, Any] = field(default_factory=dict)  # For people: corpus, budget, scores.

    @property
    def languages(self) -> LanguagePair:
        return LanguagePair(self.source, self.target)

    def save(self, folder: Path) -> None:
        text = json.dumps({"format": _FORMAT, **asdict(self)}, indent=2, ensure_ascii=False)
        (folder / RECORD_FILE).write_text(f"{text}\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, kind: str) -> Self:
        path = folder / RECORD_FILE
        if not path.is_file():
            raise SetupError(f"{folder} is not a finished folder from: prephrase train {kind}")
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") != _FORMAT:
                raise SetupError(f"{folder} was made by a newer Prephrase")
            record = cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise SetupError(f"{path} is damaged; train again") from None
        if record.kind != kind:
            raise SetupError(f"{folder} is from `train {record.kind}`, not `train {kind}`")
        if not (folder / INT8 / "model.bin").is_file():
            raise SetupError(f"{folder} has lost its {INT8} folder; train again")
        return record


def is_trained(name: str) -> bool:
    return bool(name) and Path(name, RECORD_FILE).is_file()
