"""Gettext catalogues and templates."""

import gettext
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from translate.lang import data as language_data

from prephrase.errors import InputError
from prephrase.languages import LanguagePair
from prephrase.segment import Segment
from prephrase_connectors.formats import po_originals
from prephrase_connectors.formats.document import Pair, Reading, Unit, languages_of, tag_of
from prephrase_connectors.formats.po_text import UTF8_TYPE, LineEdits, Message, PoText, block
from prephrase_connectors.formats.xml_unit import positive_number

_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
_VARIABLE = re.compile(r"%[^%\s]|\{")
_PRINTF_FLAGS = frozenset({"c-format", "objc-format", "python-format", "php-format"})
_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}


class PoDocument:
    def __init__(self, data: bytes, reading: Reading) -> None:
        self._text = PoText(data)
        self._reading = reading
        self._places: list[tuple[Message, str, list[int]]] = []  # A keyword, and its forms.
        self.kept = 0
        for message in self._text.messages:
            replace = reading.retranslate and "fuzzy" in message.flags
            for keyword, forms in self._forms(message).items():
                chosen = [form for form in forms if replace or not message.targets.get(form)]
                if chosen and message.sources[keyword] and "read-only" not in message.flags:
                    self._places.append((message, keyword, chosen))
                else:
                    self.kept += 1
        self.units = [
            Unit(f"line {message.line()}", _segment(message, keyword), self._languages)
            for message, keyword, _ in self._places
        ]

    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        changed: dict[Message, dict[int, str]] = {}
        for (message, keyword, forms), segment in zip(self._places, translations, strict=True):
            if segment is not None:
                text = _fitted(segment.text, message, keyword)
                changed.setdefault(message, {}).update(dict.fromkeys(forms, text))
        edits: LineEdits = {}
        for message, targets in changed.items():
            edits |= self._with_targets(message, targets)
            self._mark_fuzzy(message, edits)
        return self._text.edited(edits, self._missing_fields() if edits else {})

    def preedited(self, sources: Sequence[Segment | None]) -> bytes:
        changed: dict[Message, dict[str, str]] = {}
        for (message, keyword, _), segment in zip(self._places, sources, strict=True):
            if segment is not None and segment.text != message.sources[keyword]:
                changed.setdefault(message, {})[keyword] = _fitted(segment.text, message, keyword)
        return po_originals.preedited(self._text, changed)

    def pairs(self) -> Iterator[Pair]:
        for message in self._text.messages:
            if "fuzzy" not in message.flags:
                for keyword, forms in self._forms(message).items():
                    if reference := message.targets.get(forms[0]):
                        yield Pair(_segment(message, keyword), Segment(reference), self._languages)

    @cached_property
    def _languages(self) -> LanguagePair:
        fields = self._text.fields
        source, target = fields.get("x-source-language"), fields.get("language")
        return languages_of(_tag(source), _tag(target), self._reading)

    @cached_property
    def _plural_rule(self) -> str:
        stated = self._text.fields.get("plural-forms", "")
        if _PLURAL_FORMS.search(stated):
            return stated
        target = self._languages.target
        known = language_data.get_language(target) or language_data.get_language(
            self._languages.primary().target
        )
        if known is None:
            raise InputError(f"the plural forms of {target} are unknown; add a Plural-Forms header")
        return f"nplurals={known[1]}; plural={known[2]};"

    @cached_property
    def _plurals(self) -> tuple[int, int, bool]:
        """How many forms there are, which serves the number 1, and whether it serves only that."""
        rule = _PLURAL_FORMS.search(self._plural_rule)
        assert rule is not None
        try:
            form_of = gettext.c2py(rule[2].strip())
            forms = [form_of(number) for number in range(200)]
        except (ValueError, ArithmeticError, SyntaxError):
            raise InputError("the Plural-Forms header is malformed") from None
        return int(rule[1]), forms[1], forms.count(forms[1]) == 1

    def _forms(self, message: Message) -> dict[str, list[int]]:
        """The forms that each source fills."""
        if "msgid_plural" not in message.sources:
            return {"msgid": [0]}
        count, one, is_only_one = self._plurals
        # Russian uses the same form for 21, where "One file" would be wrong.
        singular, plural = (len(_VARIABLE.findall(text)) for text in message.sources.values())
        if count == 1 or one >= count or (singular < plural and not is_only_one):
            return {"msgid_plural": list(range(count))}
        return {"msgid": [one], "msgid_plural": [form for form in range(count) if form != one]}

    def _with_targets(self, message: Message, targets: dict[int, str]) -> LineEdits:
        blocks = {
            name: lines for name, lines in message.blocks.items() if name.startswith("msgstr")
        }
        if "msgid_plural" not in message.sources:
            text = block("msgstr", targets[0])
        else:
            forms = {
                *range(self._plurals[0]),
                *(form for form, old in message.targets.items() if old),
            }
            text = "\n".join(
                message.raw(name)
                if (name := f"msgstr[{form}]") in blocks and form not in targets
                else block(name, targets.get(form, ""))
                for form in sorted(forms)
            )
        return self._text.replaced([line for lines in blocks.values() for line in lines], text)

    def _mark_fuzzy(self, message: Message, edits: LineEdits) -> None:
        if "fuzzy" in message.flags:
            return
        if flagged := message.comments("#,"):
            edits[flagged[-1]] = self._text.lines[flagged[-1]].replace("#,", "#, fuzzy,", 1)
        else:
            first = min(message.comments("#|") + [lines[0] for lines in message.blocks.values()])
            self._text.insert(edits, first, "#, fuzzy")

    def _missing_fields(self) -> dict[str, str]:
        """What a template's header needs before gettext can use translations."""
        fields = {}
        content_type = self._text.fields.get("content-type", "")
        if "charset=" not in content_type or content_type.endswith("CHARSET"):
            fields["Content-Type"] = UTF8_TYPE
        stated = _tag(self._text.fields.get("language"))
        if tag_of(stated) != self._languages.target:
            fields["Language"] = self._languages.target.replace("-", "_")
        has_plurals = any("msgid_plural" in message.sources for message in self._text.messages)
        rule = self._text.fields.get("plural-forms", "")
        if (has_plurals or "INTEGER" in rule) and rule != self._plural_rule:
            fields["Plural-Forms"] = self._plural_rule
        return fields


def _segment(message: Message, keyword: str) -> Segment:
    limit = next((flag for flag in message.flags if flag.startswith("max-length:")), "")
    return Segment(message.sources[keyword], max_length=positive_number(limit.partition(":")[2]))


def _tag(locale: str | None) -> str | None:
    """Read a locale name such as `sr_RS.UTF-8@latin`."""
    if not locale or locale == "LL":
        return None
    name, _, modifier = locale.partition("@")
    language, *region = name.partition(".")[0].split("_")
    script = [_SCRIPTS[modifier]] if modifier in _SCRIPTS else []
    return "-".join([language, *script, *region])


def _fitted(text: str, message: Message, keyword: str) -> str:
    """Gettext rejects a translation whose edge line breaks differ, or that adds a directive."""
    source = message.sources[keyword]
    if "%" not in source and not _PRINTF_FLAGS.isdisjoint(message.flags):
        text = text.replace("%", "%%")
    if not source.strip():
        return source
    return source[: -len(source.lstrip())] + text.strip() + source[len(source.rstrip()) :]
