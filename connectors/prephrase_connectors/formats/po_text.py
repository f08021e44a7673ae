"""A PO file, parsed by translate-toolkit and edited line by line so that the rest stays."""

import codecs
import re
from collections.abc import Mapping

from translate.storage import poparser, pypo

from prephrase.errors import InputError
from prephrase_connectors.formats.storage import BOM, decode, marked_codec

# The new text of lines, by index.
LineEdits = dict[int, str]

UTF8_TYPE = "text/plain; charset=UTF-8"
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_CHARSET = re.compile(rb'^[^#\r\n]{,20}"Content-Type:[^\r\n]{,80}charset=\s*([\w.:-]+)', re.M)
_KEYWORD = re.compile(r"\s*(msg[a-z_]+(?:\[\d+])?)")
# The toolkit reads `\033` as `033` and `\a` as `a`.
_RARE_ESCAPES = re.compile(r"\\\\|((?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{2}|[abfv]))+)")
_UNWRITABLE = re.compile(r"[\0\x04\ud800-\udfff]")


class Message:
    """An entry, and where its lines are."""

    def __init__(self, unit: pypo.pounit, lines: list[str], span: range) -> None:
        self.span = span
        self._lines = lines
        self.blocks = self._find_blocks()
        self.context = _unquoted(unit.msgctxt) if unit.msgctxt else None
        self.sources = {"msgid": _unquoted(unit.msgid)}
        if unit.msgid_plural:
            self.sources["msgid_plural"] = _unquoted(unit.msgid_plural)
        forms = unit.msgstr if isinstance(unit.msgstr, dict) else {0: unit.msgstr}
        self.targets = {index: _unquoted(quoted) for index, quoted in forms.items()}
        self.flags = [flag.strip() for line in unit.typecomments for flag in line[2:].split(",")]

    def _find_blocks(self) -> dict[str, list[int]]:
        """The lines of each keyword, such as `msgid` or `msgstr[1]`."""
        blocks: dict[str, list[int]] = {}
        block: list[int] = []
        for index in self.span:
            line = self._lines[index]
            if keyword := _KEYWORD.match(line):
                if keyword[1] in blocks:  # The toolkit drops a last entry that is cut short.
                    raise _incomplete(index)
                block = blocks[keyword[1]] = [index]
            elif block and line.lstrip().startswith('"'):
                block.extend(range(block[-1] + 1, index + 1))
        forms = [keyword for keyword in blocks if keyword.startswith("msgstr")]
        if "msgid" not in blocks or not forms or ("msgid_plural" in blocks) == ("msgstr" in forms):
            raise _incomplete(self.span.start)
        return blocks

    def line(self) -> int:
        return self.span.start + 1

    def comments(self, start: str) -> list[int]:
        return [index for index in self.span if self._lines[index].lstrip().startswith(start)]

    def raw(self, keyword: str) -> str:
        return "\n".join(self._lines[index].rstrip("\r\n") for index in self.blocks[keyword])


class PoText:
    def __init__(self, data: bytes) -> None:
        self._original = data
        self.codec = marked_codec(data) or _declared_codec(data)
        text = decode(data, self.codec)
        self._mark = BOM if text.startswith(BOM) else ""
        self.lines: list[str] = _LINE.findall(text.removeprefix(BOM))
        self.newline = _ending(self.lines[0]) or "\n" if self.lines else "\n"
        self.messages = self._parse()
        headers = [message for message in self.messages if _is_header(message)]
        self.messages = [message for message in self.messages if not _is_header(message)]
        self.header = headers[0] if headers else None
        fields = self.header.targets[0].split("\n") if self.header else []
        self.fields = {
            name.strip().lower(): value.strip()
            for name, _, value in (field.partition(":") for field in fields)
        }

    def _parse(self) -> list[Message]:
        store = pypo.pofile(noheader=True)
        tidy = ["\n" if line.startswith("domain ") else line.strip() + "\n" for line in self.lines]
        state = poparser.PoParseState(tidy, store.create_unit)
        try:
            poparser.parse_units(state, store)
        except (ValueError, IndexError, AttributeError):  # Its own message would quote the text.
            raise InputError(f"line {state.lineno}: malformed PO") from None
        starts = [(unit.line_number or 1) - 1 for unit in store.units]
        spans = map(range, starts, [*starts[1:], len(tidy)])
        return [
            Message(unit, self.lines, span)
            for unit, span in zip(store.units, spans, strict=False)
            if not unit.isobsolete() and (unit.msgid or unit.msgctxt)
        ]

    def replaced(self, indexes: list[int], text: str) -> LineEdits:
        """The edits that put lines, given with `\\n` between them, in the place of others."""
        ending = _ending(self.lines[indexes[-1]])
        return dict.fromkeys(indexes, "") | {indexes[0]: text.replace("\n", self.newline) + ending}

    def insert(self, edits: LineEdits, index: int, text: str) -> None:
        edits[index] = f"{text}\n".replace("\n", self.newline) + edits.get(index, self.lines[index])

    def edited(self, edits: LineEdits, fields: Mapping[str, str]) -> bytes:
        """Apply edits and set header fields. Text that the charset lacks makes the file UTF-8."""
        if not edits:
            return self._original
        codec, fields = self.codec, dict(fields)
        try:
            "".join(edits.values()).encode(codec)
        except UnicodeEncodeError:
            codec = "utf-8"
            fields["Content-Type"] = UTF8_TYPE
        edits = dict(edits)
        if fields and self.header:
            text = self._with_fields(self.header.targets[0], fields)
            edits |= self.replaced(self.header.blocks["msgstr"], block("msgstr", text))
        elif fields:
            self.insert(edits, 0, f'msgid ""\n{block("msgstr", self._with_fields("", fields))}\n')
        lines = (edits.get(index, line) for index, line in enumerate(self.lines))
        return (self._mark + "".join(lines)).encode(codec)

    @staticmethod
    def _with_fields(header: str, fields: Mapping[str, str]) -> str:
        rows = header.removesuffix("\n").split("\n") if header else []
        wanted = {name.lower(): f"{name}: {value}" for name, value in fields.items()}
        rows = [wanted.pop(row.partition(":")[0].strip().lower(), row) for row in rows]
        return "".join(f"{row}\n" for row in [*rows, *wanted.values()])


def block(keyword: str, text: str) -> str:
    """A keyword and its string, wrapped as gettext does."""
    return f"{keyword} " + ("\n".join(pypo.quoteforpo(_UNWRITABLE.sub("", text))) or '""')


def _incomplete(index: int) -> InputError:
    return InputError(f"line {index + 1}: malformed PO: an entry is incomplete")


def _is_header(message: Message) -> bool:
    return message.context is None and not message.sources["msgid"]


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _unquoted(strings: list[str]) -> str:
    def resolve(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        raw = codecs.decode(found[1], "unicode_escape").encode("latin-1", "replace")
        return raw.decode(errors="replace").replace("\\", "\\\\")

    return "".join(pypo.unescape(_RARE_ESCAPES.sub(resolve, line[1:-1])) for line in strings)


def _declared_codec(data: bytes) -> str:
    found = _CHARSET.search(data)
    return "utf-8" if found is None or found[1] == b"CHARSET" else found[1].decode()
