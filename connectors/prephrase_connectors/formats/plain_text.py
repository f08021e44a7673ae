"""Text files: one segment a line."""

import re
from collections.abc import Sequence

from prephrase.segment import Segment
from prephrase_connectors.formats.document import Reading, Unit, languages_of
from prephrase_connectors.formats.storage import BOM, decode, marked_codec

_LINE_END = re.compile(r"(\r\n|\r|\n)")
_BREAKS = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNWRITABLE = re.compile(r"[\0\ud800-\udfff]")


class TextDocument:
    kept = 0

    def __init__(self, data: bytes, reading: Reading) -> None:
        self._codec = marked_codec(data) or "utf-8"
        text = decode(data, self._codec)
        self._mark = BOM if text.startswith(BOM) else ""
        self._pieces = _LINE_END.split(text.removeprefix(BOM))  # Lines and their ends alternate.
        self._places = [place for place, piece in enumerate(self._pieces) if piece.strip()]
        languages = languages_of(None, None, reading)
        self.units = [
            Unit(str(place // 2 + 1), Segment(self._pieces[place]), languages)
            for place in self._places
        ]

    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        # A failed line is left blank: its source would pass for a translation.
        return self.preedited([translation or Segment("") for translation in translations])

    def preedited(self, sources: Sequence[Segment | None]) -> bytes:
        pieces = self._pieces.copy()
        for place, segment in zip(self._places, sources, strict=True):
            if segment is not None:
                pieces[place] = _one_line(segment.text, pieces[place])
        return (self._mark + "".join(pieces)).encode(self._codec)


def _one_line(text: str, source: str) -> str:
    """Remove line breaks, except those that the source line holds too, such as a form feed."""
    return _BREAKS.sub(
        lambda found: found[0] if found[0] in source else " ", _UNWRITABLE.sub("", text)
    )
