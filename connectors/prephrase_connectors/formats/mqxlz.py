"""memoQ's compressed bilingual: a zip archive of an MQXLIFF file and its skeleton."""

import copy
import io
import zipfile
import zlib
from collections.abc import Sequence

from prephrase.errors import InputError
from prephrase.segment import Segment
from prephrase_connectors.formats.document import Document
from prephrase_connectors.formats.storage import check_size

MAX_MEMBERS = 1_000
# Other methods can expand without bound in one step, whatever size the archive states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class Archive:
    def __init__(self, data: bytes) -> None:
        self._original = data
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = archive.infolist()
                if len(members) > MAX_MEMBERS:
                    raise InputError(f"the archive holds more than {MAX_MEMBERS:,} files")
                check_size(sum(member.file_size for member in members))
                self._members = {member: _read(archive, member) for member in members}
                self._comment = archive.comment
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise InputError("not a zip archive, or a damaged one") from None
        documents = [member for member in members if member.filename.lower().endswith(".mqxliff")]
        if len(documents) != 1:
            raise InputError(f"the archive must hold one .mqxliff file, and has {len(documents)}")
        self._document = documents[0]
        self.document = self._members[self._document]

    def with_document(self, document: bytes) -> bytes:
        if document == self.document:
            return self._original
        result = io.BytesIO()
        with zipfile.ZipFile(result, "w") as archive:
            archive.comment = self._comment
            for member, data in (self._members | {self._document: document}).items():
                archive.writestr(copy.copy(member), data)
        return result.getvalue()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1 or member.compress_type not in _METHODS:
        raise InputError("the archive is encrypted, or compressed in a way that memoQ does not use")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


class ArchivedDocument:
    def __init__(self, archive: Archive, document: Document) -> None:
        self._archive = archive
        self._document = document
        self.units = document.units
        self.kept = document.kept

    def filled(self, translations: Sequence[Segment | None], engine: str) -> bytes:
        return self._archive.with_document(self._document.filled(translations, engine))

    def preedited(self, sources: Sequence[Segment | None]) -> bytes:
        return self._archive.with_document(self._document.preedited(sources))
