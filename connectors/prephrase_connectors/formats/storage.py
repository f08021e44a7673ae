"""A file's bytes and its text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prephrase.errors import InputError, UsageError

MAX_FILE_BYTES = 512 * 2**20

# These codecs leave the mark in the text, so encoding it again gives the same bytes.
_MARKED_CODECS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
BOM = "\ufeff"


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any error about it."""
    try:
        yield
    except (InputError, UsageError) as error:
        raise type(error)(f"{path}: {error}") from None


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"its content is larger than the limit of {MAX_FILE_BYTES >> 20} MB")


def marked_codec(data: bytes) -> str | None:
    """The codec that a byte order mark names."""
    return next((codec for mark, codec in _MARKED_CODECS.items() if data.startswith(mark)), None)


def decode(data: bytes, codec: str) -> str:
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, "replace").count("\n") + 1
        raise InputError(f"line {line}: not {codec.upper()} text; save it as UTF-8") from None
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {codec!r}") from None
    if "\0" in text:
        raise InputError(f"not {codec.upper()} text; save it as UTF-8")
    return text
