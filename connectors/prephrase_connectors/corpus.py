"""Translated pairs from a translation memory, a bilingual file or JSON Lines."""

from collections.abc import Sequence
from pathlib import Path

from prephrase.errors import InputError
from prephrase.languages import LanguagePair, language_of
from prephrase.segment import Segment
from prephrase_connectors.formats import read_pairs
from prephrase_connectors.formats.document import Pair, Reading, Unit
from prephrase_connectors.json_lines import Record, is_json_lines, read_records


def languages_of(record: Record, reading: Reading) -> LanguagePair:
    if "lp" in record.fields:
        return record.languages()
    return LanguagePair(
        language_of(None, reading.source_language, "source"),
        language_of(None, reading.target_language, "target"),
    )


def read_corpus(path: Path, reading: Reading) -> list[Pair]:
    """The pairs with text on both sides. They must all be of one language pair."""
    if is_json_lines(path):
        pairs = [
            Pair(
                Segment(record.text("source")),
                Segment(record.text("reference")),
                languages_of(record, reading),
            )
            for record in read_records(path)
        ]
    else:
        pairs = read_pairs(path, reading)
    pairs = [pair for pair in pairs if pair.source.text.strip() and pair.reference.text.strip()]
    if not pairs:
        sides = (("from", reading.source_language), ("into", reading.target_language))
        wanted = "".join(f" {word} {language}" for word, language in sides if language)
        raise InputError(f"{path}: there is no segment with a translation{wanted}")
    found = {str(pair.languages.primary()) for pair in pairs}
    if len(found) > 1:
        raise InputError(f"{path}: use one language pair, not {' and '.join(sorted(found))}")
    return pairs


def as_units(pairs: Sequence[Pair]) -> list[Unit]:
    return [Unit(str(number), pair.source, pair.languages) for number, pair in enumerate(pairs, 1)]
