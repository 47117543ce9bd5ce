"""From a path, a pipe or an open file to its bytes, unpacked, and from those to text."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from ssp.io.options import option
from ssp.support.text import listed

Source: TypeAlias = str | os.PathLike[str] | IO[Any]

NOT_TEXT = "this is not a text file or a spreadsheet; export it as CSV or TSV, in UTF-8"

_UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "latin-1"]
_BLOCK = 1 << 16  # bytes
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)


def sample_name(source: object) -> str:
    """The file's name without its extensions."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return "sample"
    path = Path(source)
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz") else path).stem


@contextmanager
def open_bytes(source: Source, encoding: str | None) -> Iterator[IO[bytes]]:
    """Bytes that can be read more than once. Text that is already decoded gets `encoding`."""
    with ExitStack() as stack:
        try:
            yield _unpacked(_seekable(source, encoding or "utf-8", stack), stack)
        except _DAMAGE as error:
            raise ValueError(f"the compressed file is damaged or cut short: {error}") from error


def _seekable(source: Any, encoding: str, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, str) and source == "-":
        if sys.stdin is None:
            raise ValueError("standard input is closed")
        source = getattr(sys.stdin, "buffer", sys.stdin)
    elif isinstance(source, str | os.PathLike):
        source = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        if source.seekable():
            return source
    elif not hasattr(source, "read"):
        raise TypeError(f"path must be a path or an open file, got {type(source).__name__}")
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := source.read(_BLOCK):
        copy.write(block.encode(encoding) if isinstance(block, str) else block)
    copy.seek(0)
    return copy


def peek(data: IO[bytes], size: int) -> bytes:
    start = data.read(size)
    data.seek(0)
    return start


def _unpacked(data: IO[bytes], stack: ExitStack) -> IO[bytes]:
    start = peek(data, 8)
    for magic, unpack in _UNPACKERS.items():
        if re.match(magic, start):
            return stack.enter_context(unpack(data))  # type: ignore[operator]
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        raise ValueError("this file is compressed with zstd; pipe it in, as in: zstdcat FILE | ssp")
    if not start.startswith(b"PK\x03\x04"):
        return data
    try:
        return _unzipped(data, stack)
    except RuntimeError as error:  # a password, or a method that zipfile lacks
        raise ValueError(f"cannot unpack the archive: {error}") from error


def _unzipped(data: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The archive's only file, or the archive itself if it is a workbook."""
    archive = stack.enter_context(zipfile.ZipFile(data))
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    names = [name for name in names if not name.endswith("/")]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        data.seek(0)
        return data
    if len(names) != 1:
        raise ValueError(f"the archive must hold one file, but holds {listed(names)}")
    return stack.enter_context(archive.open(names[0]))


@contextmanager
def decoded(data: IO[bytes], encoding: str | None) -> Iterator[IO[str]]:
    """The text, in the encoding that is given or else detected."""
    if encoding is None:
        import chardet

        # ASCII reads the same in all of them, so only the first block that is not ASCII can tell.
        blocks = iter(lambda: data.read(_BLOCK), b"")
        telling = next((block for block in blocks if not block.isascii()), b"") + data.read(_BLOCK)
        encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
        data.seek(0)
    if encoding is None:
        raise ValueError(NOT_TEXT)
    try:
        with io.TextIOWrapper(data, encoding) as text:
            yield text
    except UnicodeError as error:
        raise ValueError(
            f"the file is not all in {encoding} ({error}); name its {option('encoding')}"
        ) from None
