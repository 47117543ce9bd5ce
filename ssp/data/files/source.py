"""From a path, a pipe or an open file to text, whatever its compression and encoding."""

import bz2
import csv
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

from ssp.data.files.options import listed, option

Source: TypeAlias = str | os.PathLike[str] | IO[Any]

_UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh[1-9]1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)


def sample_name(source: Source) -> str:
    """The file's name without its extensions."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return "sample"
    path = Path(source)
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz") else path).stem


@contextmanager
def open_text(source: Source, sheet: str | None) -> Iterator[tuple[IO[str], str | None]]:
    """Text that can be read more than once, and its delimiter if that is known."""
    with ExitStack() as stack:
        try:
            data = _unpacked(_seekable(source, stack), stack)
            if _peek(data, 4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                yield _sheet(data, sheet), ","
            elif sheet is not None:
                raise ValueError(f"{option('sheet')} is for spreadsheets, and this is not one")
            else:
                yield stack.enter_context(_decoded(data)), None
        except _DAMAGE as error:
            raise ValueError(f"the compressed file is damaged or cut short: {error}") from error


def _seekable(source: Any, stack: ExitStack) -> IO[bytes]:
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
    while block := source.read(1 << 20):
        copy.write(block.encode() if isinstance(block, str) else block)
    copy.seek(0)
    return copy


def _peek(data: IO[bytes], size: int) -> bytes:
    start = data.read(size)
    data.seek(0)
    return start


def _unpacked(data: IO[bytes], stack: ExitStack) -> IO[bytes]:
    start = _peek(data, 8)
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


def _decoded(data: IO[bytes]) -> IO[str]:
    from charset_normalizer import from_bytes

    start = _peek(data, 1 << 16)
    if len(start) == 1 << 16:
        start = start[: start.rfind(b"\n") + 1 or None]  # not in the middle of a character
        start += b"\0" * (-len(start) % 4)
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=100)
    # Its ranking is made for prose; bytes that are valid UTF-8 are UTF-8.
    match = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    if match is None or str(match).count("\0") > 3 + len(start) // 20:
        raise ValueError("this is not a text file or a spreadsheet; export it as CSV or TSV")
    encoding = "utf_8_sig" if "utf_8" in match.could_be_from_charset else match.encoding
    # A stray byte further on is spelled out, which keeps different labels different.
    return io.TextIOWrapper(data, encoding, errors="backslashreplace")


def _sheet(data: IO[bytes], name: str | None) -> IO[str]:
    """A sheet as CSV, with its rows on the lines of the same numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(data)
        titles = book.sheet_names
        if name is not None and name not in titles:
            raise ValueError(f"there is no sheet {name!r}; the sheets are {listed(titles)}")
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False)
            for title in (titles if name is None else [name])
        }
    except BaseException as error:
        # Some damage makes the Rust code panic, and that exception's class cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"cannot read the spreadsheet: {error}") from error
    filled = [title for title in sheets if sheets[title].height]
    if len(filled) > 1:
        raise ValueError(f"choose one of the sheets {listed(filled)} with {option('sheet')}")
    text = io.StringIO(newline=None)
    for title in filled:
        rows = sheets[title].to_python(skip_empty_area=False)
        csv.writer(text, lineterminator="\n").writerows(map(_as_shown, row) for row in rows)
    text.seek(0)
    return text


def _as_shown(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
