"""Text in which a delimiter, or spaces, split each line into cells."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from ssp.io.cells import END_OF_FILE
from ssp.io.dialect import Row, find_dialect, is_comment
from ssp.io.options import Options
from ssp.io.rows import HEAD_ROWS, Batch, RowTable
from ssp.io.source import NOT_TEXT
from ssp.io.table import GAPS
from ssp.support.limits import MAX_LEADING_LINES, MAX_LINE_LENGTH
from ssp.support.parallel import checkpoint
from ssp_core.data.digits import parse_lines

_FOREIGN = {
    "JSON, XML or HTML": r"""\s*(\{\s*(["'])[^"']+\2\s*:|\[\s*[\d"'\[{][^\]\t]*,"""
    r"|<(\?xml|!doctype|html))",
    "FASTA or FASTQ": r"(>.*\n[a-z*-]+\n(>|[a-z*-]{20})|@.*\n[a-z]+\n\+)",
    "a document or an archive": r"%PDF-|\{\\rtf|[^\0]{1,100}\0[\s\S]{156,255}ustar",
    "a sparse matrix": "%%MatrixMarket",
    "a Git LFS pointer": r"version \S+git-lfs",
}
# Characters at a time: as strings, which should stay in the cache; and as numbers.
_TEXT_BLOCK = 1 << 16
_NUMBER_BLOCK = 1 << 21
_FEWEST_HEAD_ROWS = 8  # however long they are


class DelimitedTable(RowTable):
    """`text` must be seekable, as each pass reads it again."""

    _shown: Any = staticmethod(str.strip)

    def __init__(self, text: IO[str], options: Options) -> None:
        self._text = text
        lines = _first_lines(text)
        for kind, pattern in _FOREIGN.items():
            if re.match(pattern, "".join(lines[:5]), re.IGNORECASE):
                raise ValueError(f"this is {kind}, not a table; export the data as CSV or TSV")
        if (start := "".join(lines)).count("\0") > 3 + len(start) // 20:  # more than a few strays
            raise ValueError(NOT_TEXT)
        self.dialect = find_dialect(lines, options)
        super().__init__(islice(self._rows(lines), len(lines) + HEAD_ROWS), options)

    def _rows(self, lines: Iterable[str]) -> Iterator[Row]:
        try:
            yield from self.dialect.rows(lines)
        except csv.Error as error:
            raise ValueError("a cell is too long; is a quote left open?") from error

    def _rewind(self) -> Iterator[Row]:
        """The rows of data. The text now stands at their start, unless they are a run."""
        self._text.seek(0)
        if self._text.read(1) != "\ufeff":  # a byte-order mark that the encoding has kept
            self._text.seek(0)
        rows = self._rows(self._text)
        deque(islice(rows, self._skipped), maxlen=0)
        return rows

    def _blocks(self, size: int) -> Iterator[str]:
        """The rest of the text in whole lines. Only the last block can end in a blank one."""
        while block := self._text.read(size) + self._text.readline():
            while block.endswith("\n\n") and (more := self._text.read(size)):
                block += more + self._text.readline()
            checkpoint()
            yield block if block.endswith("\n") else block + "\n"

    def _batches(self) -> Iterator[Batch]:
        rows = self._rewind()
        line = self._skipped + 1
        if not (self.dialect.is_run or self.dialect.spaced):
            for block in self._blocks(_TEXT_BLOCK):
                if (batch := self._split(block)) is None:
                    rows = self._closed_rows(chain(io.StringIO(block), self._text), line)
                    break
                yield batch
                line += len(batch[0])
        yield from self._batched(rows, line)

    def _split(self, block: str) -> Batch | None:
        """Several times as fast as the csv module; None unless every line is a plain row."""
        delimiter = self.dialect.delimiter
        if self.dialect.quoted and '"' in block:
            return None
        if self.width == 1:
            return None if delimiter in block else [block[:-1].split("\n")]
        # Each end of a line becomes a cell, so that a short row cannot make up for a long one.
        cells = block.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        stride = self.width + 1
        rows = block.count("\n")
        if len(cells) != rows * stride + 1 or cells[self.width :: stride].count("\n") != rows:
            return None
        return [cells[i:-1:stride] for i in range(self.width)]

    def _closed_rows(self, lines: Iterable[str], line: int) -> Iterator[Row]:
        """The csv module ends an open quote in silence, so a last line shows whether it did."""
        rows = self._rows(chain(lines, [END_OF_FILE]))
        last = next(rows)
        for row in rows:
            yield last
            last = row
            line += 1
        if last != [END_OF_FILE]:
            raise ValueError(f"line {line}: a quote is left open")

    def numbers(self, columns: Sequence[int]) -> Iterator[list[np.ndarray] | None]:
        if self.dialect.is_run or self.dialect.spaced:
            yield None
            return
        self._rewind()
        for block in self._blocks(_NUMBER_BLOCK):
            if data := block.encode().rstrip(b"\n"):
                whole = parse_lines(data) if self.width == 1 else None
                yield self._parse_numbers(data, columns) if whole is None else [whole]

    def _parse_numbers(self, block: bytes, columns: Sequence[int]) -> list[np.ndarray] | None:
        import pandas as pd

        # Before 3.1, the default parser can miss a float's last bit.
        old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        settings: dict[str, Any] = {"float_precision": "round_trip"} if old else {}
        try:
            frame = pd.read_csv(
                io.BytesIO(block),
                sep=self.dialect.delimiter,
                quoting=self.dialect.quoting,
                skipinitialspace=True,
                header=None,
                dtype={i: "S1" for i in range(self.width) if i not in columns},  # the cheapest
                na_filter=False,
                low_memory=False,
                **settings,
            )
        except ValueError:
            return None  # `chunks` can name the line
        if frame.shape[1] < self.width or (frame.iloc[:, self.width :] != "").any(axis=None):
            return None
        if self.width == 1 and len(frame) <= block.count(b"\n"):
            self.note(GAPS)
        arrays = [frame[i].to_numpy() for i in columns]
        return arrays if all(array.dtype.kind in "iuf" for array in arrays) else None


def _first_lines(text: IO[str]) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while filled < (HEAD_ROWS if size < _TEXT_BLOCK else _FEWEST_HEAD_ROWS):
        if not (line := text.readline(MAX_LINE_LENGTH + 1)):
            break
        lines.append(line if lines else line.removeprefix("\ufeff"))
        MAX_LINE_LENGTH.check(len(line), "write one row a line")
        MAX_LEADING_LINES.check(len(lines), "remove them")
        size += len(line)
        filled += bool(line.strip()) and not is_comment(line)
    return lines
