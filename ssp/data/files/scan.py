"""One pass over the rows of a table, in chunks split by pandas."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from ssp.data.files.cells import tidy
from ssp.data.files.dialect import Dialect, is_comment
from ssp.data.files.options import option
from ssp.support.arrays import Ints
from ssp.support.threads import stop_if_cancelled
from ssp_core.lexicon import Lexicon

_CHUNK_BYTES = 1 << 21
_WIDE_CHUNK_BYTES = 1 << 26  # pandas pays for each column of each chunk
_LONGEST_FOOTER = 8  # rows

Columns = list[np.ndarray]


class CellTooLong(Exception):
    """A cell filled the bytes that its column was given."""


@dataclass(frozen=True)
class Scanner:
    """The data follow `skipped` lines. A row has `width` cells, and then blanks up to `fields`."""

    text: IO[str]
    dialect: Dialect
    skipped: int
    width: int
    fields: int

    def columns(self, types: dict[int, Any], blank_rows: bool = True) -> Iterator[Columns]:
        """Each chunk's columns. Those not in `types` keep only their first byte."""
        import pandas as pd

        fields, rewrite = self.fields, self.dialect.rewrite
        if fields > 2 * self.width + 16 and not rewrite:  # a spreadsheet's empty columns
            fields, rewrite = self.width + 16, self._without_padding
        # pandas can drop the cells of an overlong row in silence, so a spare column catches them.
        fields += self.dialect.delimiter in ",;|\t"
        wanted = dict.fromkeys(range(fields), np.dtype("S1")) | types
        row_bytes = sum(8 + np.dtype(kind).itemsize for kind in wanted.values())
        rows = max(_CHUNK_BYTES // row_bytes, min(4096, _WIDE_CHUNK_BYTES // row_bytes), 16)
        # Before 3.1, the default parser can miss a float's last bit.
        old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        try:
            with pd.read_csv(
                _Body(self.text, self.skipped, rewrite),  # type: ignore[call-overload]
                sep=self.dialect.delimiter,
                quoting=self.dialect.quoting,
                skipinitialspace=True,
                header=None,
                names=range(fields),
                index_col=False,
                dtype={i: kind for i, kind in wanted.items() if kind is not None},
                na_filter=False,
                skip_blank_lines=not blank_rows,
                low_memory=False,
                chunksize=rows,
                **({"float_precision": "round_trip"} if old else {}),
            ) as reader:
                for frame in filter(len, reader):
                    stop_if_cancelled()
                    columns = [column.to_numpy() for _, column in frame.items()]
                    for spare in columns[self.width :]:
                        if (overlong := _first_bytes(spare) > ord(" ")).any():
                            raise self._overlong(frame.index[overlong.argmax()] + 1)
                    yield columns[: self.width]
        except pd.errors.ParserError as error:
            if "Calling read" in str(error):  # how pandas reports Ctrl-C during a read
                raise KeyboardInterrupt from None
            raise self._explain(str(error)) from error

    def blocks(self) -> Iterator[str]:
        """The text of the data, in whole lines."""
        body = _Body(self.text, self.skipped, self.dialect.rewrite)
        while block := body.read(1 << 18):
            stop_if_cancelled()
            yield block if block.endswith("\n") else block + self.text.readline(1 << 10)

    def _without_padding(self, line: str) -> str:
        return line.rstrip(self.dialect.delimiter + "\n") + "\n"

    def _overlong(self, row: int) -> ValueError:
        return ValueError(
            f"line {self.skipped + row}: the row has more than the table's {self.width} cells;"
            f" put quotes around a cell that holds the delimiter, or pass {option('delimiter')}"
        )

    def _explain(self, message: str) -> ValueError:
        if found := re.search(r"fields in line (\d+)", message):
            return self._overlong(int(found[1]))
        if found := re.search(r"inside string starting at row (\d+)", message):
            return ValueError(f"line {self.skipped + int(found[1]) + 1}: a quote is left open")
        return ValueError(f"the rows do not form a table: {message.strip()}")

    def codes(
        self, chosen: Sequence[int], types: dict[int, Any], lexicon: Lexicon, footer: list[str]
    ) -> Iterator[tuple[Ints, list[Ints]]]:
        """Line numbers and the codes of the chosen columns, for each chunk.

        In a table of several columns, blank rows and comments are passed over, and notes at the
        end go into `footer`.
        """
        chunks = self.columns({0: np.dtype("S48")} | types)
        line, chunk = self.skipped + 1, next(chunks, None)
        while chunk is not None:
            following = next(chunks, None)
            lines = np.arange(line, line + len(chunk[0]))
            line += lines.size
            columns = [chunk[i] for i in chosen]
            if self.width > 1 and (idle := _idle_rows(chunk, None if following else footer)).size:
                lines, *columns = (np.delete(column, idle) for column in (lines, *columns))
            pairs = zip(columns, chosen, strict=True)
            yield lines, [_encode(lexicon, cells, types[i]) for cells, i in pairs]
            chunk = following


def _first_bytes(cells: np.ndarray) -> np.ndarray:
    if cells.dtype == object:
        return np.array([bool(cell.strip()) for cell in cells]) * np.uint8(255)
    return np.ascontiguousarray(cells).view(np.uint8)[:: cells.itemsize]


def _idle_rows(chunk: Columns, footer: list[str] | None) -> Ints:
    """Rows that hold no data, though they may hold text in their first cell."""
    lone = np.flatnonzero(_first_bytes(chunk[1]) == 0)
    for column in chunk[2:]:
        if not lone.size:
            break
        lone = lone[_first_bytes(column[lone]) == 0]
    cells = chunk[0][lone].tolist()
    texts = [
        tidy(cell if isinstance(cell, str) else cell.decode(errors="ignore")) for cell in cells
    ]
    idle = np.array([not text or is_comment(text) for text in texts], bool)
    if footer is not None:
        # Lone cells at the very end, below a blank row, are footnotes.
        tail = np.flatnonzero(lone == np.arange(len(chunk[0]) - lone.size, len(chunk[0])))
        gap = next((i for i in tail if not texts[i]), lone.size)
        notes = [texts[i] for i in range(gap, lone.size) if not idle[i]]
        if len(notes) <= _LONGEST_FOOTER:
            footer += notes
            idle[gap:] = True
    return lone[idle]


def _encode(lexicon: Lexicon, cells: np.ndarray, kind: np.dtype) -> Ints:
    if kind.kind == "S":
        cells = np.ascontiguousarray(cells, kind)
        if cells.view(np.uint8)[kind.itemsize - 1 :: kind.itemsize].any():
            raise CellTooLong
        return lexicon.encode(cells.view(np.uint64).reshape(-1, kind.itemsize // 8))
    # Strings go in groups of like length, so that one long cell does not widen the others.
    texts = np.array([cell.encode(errors="backslashreplace") for cell in cells], object)
    groups = np.frexp(np.fromiter(map(len, texts), float, texts.size) // 8)[1]
    codes = np.empty(texts.size, np.int64)
    for group in np.unique(groups).tolist():
        codes[groups == group] = _encode(
            lexicon, texts[groups == group], np.dtype(f"S{8 << group}")
        )
    return codes


class _Body:
    """The text after the first lines of a file, whose lines may pass through a function."""

    def __init__(self, text: IO[str], skipped: int, rewrite: Callable[[str], str] | None) -> None:
        self._text, self._rewrite, self._pending = text, rewrite, ""
        text.seek(0)
        for _ in range(skipped):
            line = self._pending or (rewrite or str)(text.readline())
            self._pending = line.partition("\n")[2]

    def read(self, size: int = 1 << 16) -> str:
        if self._rewrite is None:
            return self._text.read(size)
        pending, self._pending = self._pending, ""
        return pending + "".join(map(self._rewrite, self._text.readlines(size)))

    def __iter__(self) -> Iterator[str]:
        """pandas takes only an iterable for a file."""
        return iter(self.read, "")
