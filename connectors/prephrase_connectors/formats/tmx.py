"""TMX 1.1 to 1.4: a unit has a variant for each language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from prephrase.errors import UsageError
from prephrase.languages import LanguagePair, language_of, standard_tag
from prephrase_connectors.formats.document import Reading, tag_of
from prephrase_connectors.formats.inline import Content, has_text
from prephrase_connectors.formats.language_match import closest
from prephrase_connectors.formats.xml_node import XML_LANG, Edits, Node, quoted
from prephrase_connectors.formats.xml_text import XmlText
from prephrase_connectors.formats.xml_unit import Entry, Slot, Status, after, before

_MACHINE = "MT!"  # The author that translation memories take for MT, and give a penalty.


def read_units(text: XmlText, reading: Reading) -> Iterator["TmxUnit"]:
    memory = _Memory(text, reading)
    for number, (node, _) in enumerate(text.elements("tu"), 1):
        yield TmxUnit(node, number, memory)


class _Memory:
    """The languages to work on. A file may hold many, so here the flags choose."""

    def __init__(self, text: XmlText, reading: Reading) -> None:
        self._text = text
        self._reading = reading
        self._header = next((node for node, _ in text.elements("header")), None)

    @cached_property
    def _codes(self) -> Counter[str]:
        return Counter(_language(variant) for variant, _ in self._text.elements("tuv"))

    @cached_property
    def _source(self) -> str:
        stated = self._header.attributes.get("srclang", "") if self._header else ""
        flag = self._reading.source_language
        if flag and closest(standard_tag(flag), (stated,)):
            flag = None
        if flag and self._holds(flag):
            stated = ""
        return language_of(tag_of(stated), flag, "source")  # `*all*` is no tag.

    def _holds(self, language: str) -> bool:
        return closest(standard_tag(language), tuple(self._codes)) is not None

    @cached_property
    def target_code(self) -> str:
        """The target language as the file spells it."""
        source = closest(self._source, tuple(self._codes)) or self._source
        others = {tag_of(code): code for code in self._codes if tag_of(code) != tag_of(source)}
        if flag := self._reading.target_language:
            tag = standard_tag(flag)
            return closest(tag, tuple(others.values()), other_regions=False) or tag
        if len(others) > 1:
            names = ", ".join(sorted(others.values())[:10])
            raise UsageError(f"there are several target languages ({names}); choose one with --to")
        properties = self._header.children("prop") if self._header else []
        stated = [node.text() for node in properties if node.attributes.get("type") == "targetlang"]
        code = next(iter([*others.values(), *stated]), "")
        language_of(code, None, "target")
        return code

    @cached_property
    def languages(self) -> LanguagePair:
        pair = LanguagePair(self._source, standard_tag(self.target_code))
        if pair.source == pair.target:
            raise UsageError(f"{pair.target} is the source language; give another with --from")
        return pair


class TmxUnit:
    def __init__(self, node: Node, number: int, memory: _Memory) -> None:
        self.node = node
        self._number = number
        self._memory = memory
        self._variants = [variant for variant in node.children("tuv") if variant.child("seg")]

    def _sides(self) -> tuple[Node | None, Node | None]:
        codes = tuple([_language(variant) for variant in self._variants])
        source, target = _choose(codes, self._memory.languages)
        variants = self._variants
        return None if source is None else variants[source], None if target is None else variants[
            target
        ]

    @property
    def entries(self) -> list[Entry]:
        """Found on demand, because restoring sources needs no languages."""
        source, target = self._sides()
        segment = source and source.child("seg")
        if not segment:
            return []
        authors = self.node.attributes | target.attributes if target else {}
        is_machine = authors.get("changeid", authors.get("creationid")) == _MACHINE
        status = Status.MACHINE if is_machine else Status.UNMARKED
        name = self.node.attributes.get("tuid") or str(self._number)
        return [Entry(name, segment, target and target.child("seg"), status)]

    def languages(self) -> LanguagePair:
        return self._memory.languages

    def slots(self, chosen: Sequence[tuple[Entry, Content]]) -> list[Slot]:
        ((entry, content),) = chosen
        source, target = self._sides()
        assert source is not None
        author = _MACHINE.encode()
        if target and entry.target:
            marked = (target.changed({b"changeid": author}),)
            old = entry.target
            return [Slot(old.place(), *old.emptied({}), content, marked)]
        name = b"xml:lang" if XML_LANG in source.attributes else b"lang"
        prefix = self.node.prefix()
        language = quoted(self._memory.target_code)
        opening = b'<%btuv %b="%b" creationid="%b"' % (prefix, name, language, author)
        if "changeid" in self.node.attributes:  # The variant would inherit it.
            opening += b' changeid="%b"' % author
        opening = source.indent() + opening + b">%b<%bseg>" % (entry.source.indent(), prefix)
        closing = b"</%bseg>%b</%btuv>" % (
            prefix,
            entry.source.indent() and source.indent(),
            prefix,
        )
        return [Slot(after(self._variants[-1]), opening, closing, content)]

    def sources(self) -> dict[str, Node]:
        """The variants that hold text. Any may be the source, as far as the file tells."""
        return {
            tag_of(_language(variant)) or "": segment
            for variant in reversed(self._variants)
            if (segment := variant.child("seg")) and has_text(segment)
        }

    def with_sources(self, edits: Edits) -> Edits:
        return edits

    def with_note(self, text: bytes) -> Edits:
        first, prefix = self.node.children("tuv")[0], self.node.prefix()
        return {before(first): first.indent() + b"<%bnote>%b</%bnote>" % (prefix, text, prefix)}


@lru_cache(maxsize=256)
def _choose(codes: tuple[str, ...], languages: LanguagePair) -> tuple[int | None, int | None]:
    """Which of a unit's variants are its source and its target."""
    others = tuple(code for code in codes if tag_of(code) != languages.source)
    target = closest(languages.target, others, other_regions=False)
    source = closest(languages.source, tuple(code for code in codes if code != target))
    return codes.index(source) if source else None, codes.index(target) if target else None


def _language(variant: Node) -> str:
    return variant.attributes.get(XML_LANG) or variant.attributes.get("lang", "")
