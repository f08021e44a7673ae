"""JSON Lines, plain or gzipped."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.roles import ErrorSpan

_MAX_LINE_CHARACTERS = 2_000_000
_TAG = r"([A-Za-z]{2,3}(?:[-_][A-Za-z]{4})?(?:_[A-Za-z]{2}|[-_][A-Z]{2}|[-_]\d{3})?)"
_PAIR = re.compile(f"{_TAG}[-_]{_TAG}")


class Record(NamedTuple):
    place: str  # The file and line, for messages.
    fields: dict[str, Any]

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        if not isinstance(value, str):
            raise InputError(f'{self.place}: "{name}" must be there, as text')
        return value

    def texts(self, name: str) -> tuple[str, ...]:
        value = self.fields.get(name)
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f'{self.place}: "{name}" must be there, as a list of texts')
        return tuple(value)

    def languages(self) -> LanguagePair:
        pair = _PAIR.fullmatch(self.text("lp").strip())
        if not pair:
            raise InputError(f'{self.place}: "lp" must be a language pair, such as en-de')
        return LanguagePair.parse(*pair.groups())


def is_json_lines(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


def _parse(line: str, place: str) -> Record:
    if len(line) > _MAX_LINE_CHARACTERS:
        raise InputError(f"{place}: the line is over {_MAX_LINE_CHARACTERS:,} characters")
    try:
        fields = json.loads(line)
        json_line(fields).encode()  # JSON can spell half a character, which nothing can send.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not valid JSON ({getattr(error, 'msg', 'bad text')})") from None
    if not isinstance(fields, dict):
        raise InputError(f"{place}: each line must be a JSON object")
    return Record(place, fields)


def read_records(path: Path) -> Iterator[Record]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            lines = iter(lambda: file.readline(_MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _parse(line, f"{path}, line {number}")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8; save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a whole gzip file") from None


def json_line(fields: Mapping[str, object]) -> str:
    # Some readers also split lines at these three.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(fields, ensure_ascii=False).translate(breaks)


def error_fields(errors: Iterable[ErrorSpan]) -> list[dict[str, object]]:
    return [
        {"start": start, "end": end, "severity": level.name.lower(), "confidence": round(sure, 3)}
        for (start, end), level, sure in errors
    ]
