"""A file as a table: its header, its first rows, and its columns on demand."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO, TypeAlias, TypeVar

import numpy as np

from ssp.data.batches import count
from ssp.data.files.cells import Cells, mostly_numbers, tidy, tidy_all
from ssp.data.files.dialect import find_dialect, is_comment
from ssp.data.files.header import find_start, trimmed
from ssp.data.files.options import Column, Options, listed, option, quoted
from ssp.data.files.scan import CellTooLong, Scanner
from ssp.data.files.source import Source, open_text
from ssp.data.files.words import bare
from ssp.support.arrays import Ints
from ssp.support.errors import InfeasibleError
from ssp_core.lexicon import Lexicon
from ssp_core.tally import Counter

MAX_CELLS = 2 * 10**8
MAX_COLUMNS = 10**6
MAX_LINE = 10**8  # characters

_FOREIGN = {
    "JSON, XML or HTML": r"""\s*(\{\s*(["'])[^"']+\2\s*:|\[\s*[\d"'\[{][^\]\t]*,"""
    r"|<(\?xml|!doctype|html))",
    "FASTA or FASTQ": r"(>.*\n[a-z*-]+\n(>|[a-z*-]{20})|@.*\n[a-z]+\n\+)",
    "a document or an archive": r"%PDF-|\{\\rtf|[^\0]{1,100}\0[\s\S]{156,255}ustar",
    "a sparse matrix": "%%MatrixMarket",
    "a Git LFS pointer": r"version \S+git-lfs",
}
_UNNAMED = "Unnamed: 0", "...1"  # what pandas and readr call a column without a name
_GAPS = "Blank lines among the values were skipped."

Chunks: TypeAlias = Iterator[tuple[Ints, list[Ints]]]
Result = TypeVar("Result")


@contextmanager
def open_table(source: Source, options: Options) -> Iterator["Table"]:
    with open_text(source, options.sheet) as (text, delimiter):
        yield Table(text, options, delimiter)


class Table:
    """`head` holds the first rows of data; `notes` gathers what was left out along the way."""

    def __init__(self, text: IO[str], options: Options, delimiter: str | None) -> None:
        lines = _first_lines(text)
        for kind, pattern in _FOREIGN.items():
            if re.match(pattern, "".join(lines[:5]), re.IGNORECASE):
                raise ValueError(f"this is {kind}, not a table; export the data as CSV or TSV")
        self.dialect = find_dialect(lines, options, delimiter)
        ends, padded = zip((0, []), *self.dialect.rows(lines), strict=True)
        start = find_start(list(padded[1:]), options)
        body = [row for row in map(trimmed, padded[start.row + 1 :]) if row and not _is_remark(row)]
        if not body:
            raise ValueError(
                "the file is empty below its header; if that line lists individuals, pass"
                f" {option('format', 'observations')}"
            )
        self.has_header = start.names is not None
        self.width = len(start.names or max(body, key=len))
        fields = max(self.width, *map(len, padded[start.row :]))
        if fields > MAX_COLUMNS:
            raise InfeasibleError(f"a table may have {MAX_COLUMNS:,} columns; transpose this one")
        self.scanner = Scanner(text, self.dialect, ends[start.row], self.width, fields)
        self.names = start.names or [""] * self.width
        if self.names[0] in _UNNAMED:
            self.names[0] = ""
        self.head = [row + [""] * (self.width - len(row)) for row in body]
        self.notes: dict[str, None] = {}
        if start.titles:
            self.note(f"Text above the table was skipped: {listed(start.titles, 3)}.")

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def is_numeric(self, column: int) -> bool:
        return mostly_numbers(row[column] for row in self.head)

    @cached_property
    def used(self) -> list[int]:
        """The columns that have a name or, near the top, a value."""
        return [i for i, name in enumerate(self.names) if name or any(r[i] for r in self.head)]

    @cached_property
    def content(self) -> list[int]:
        """The used columns, without the unnamed row numbers that R and pandas put first."""
        first, *rest = self.used
        if not (rest and self.has_header and not self.names[first]):
            return self.used
        # Sorting or filtering leaves them out of sequence; beside text, they are not the labels.
        cells = {row[first] for row in self.head if row[first].isdecimal()}
        shuffled = len(cells) == len(self.head) and not self.is_numeric(rest[0])
        return rest if shuffled or self.numbers_rows(first, 1) else self.used

    def numbers_rows(self, column: int, least: int = 4) -> bool:
        """Whether a column of at least so many rows counts up from 0 or 1."""
        cells = [row[column] for row in self.head]
        counting = ([str(i + start) for i in range(len(cells))] for start in (0, 1))
        return len(cells) >= least and cells in counting

    def describe(self, column: int) -> str:
        return f"column {quoted(self.names[column]) if self.names[column] else column + 1}"

    def choices(self) -> str:
        if self.has_header:
            return f"the columns are {listed([name for name in self.names if name])}"
        return f"there is no header, so number the columns from 1 to {self.width}"

    def find(self, column: Column) -> int:
        """The position of a column given by name or by its number from 1."""
        wanted = tidy(str(column))
        matches = [i for i, name in enumerate(self.names) if name == wanted] or [
            i for i, name in enumerate(self.names) if bare(name) == bare(wanted)
        ]
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} columns are named {wanted!r}; give its number")
        if matches and isinstance(column, str):
            return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise ValueError(f"there is no column {column!r}; {self.choices()}")

    def load(self, columns: Sequence[int]) -> Cells:
        """Every row's cells in these columns."""
        (lines, codes), texts = self._scan(columns, _stack)
        cells = Cells(codes, texts, lines, self.dialect.delimiter)
        if self.width == 1:
            cells = cells.rows(~self._is_idle(texts)[codes[:, 0]])
            if len(cells) and (lines[texts[codes[:, 0]] == ""] < cells.lines[-1]).any():
                self.note(_GAPS)
        if not len(cells):
            raise ValueError("the file is empty: it holds no data")
        return cells

    def distinct(self, column: int) -> tuple[np.ndarray, Ints, str]:
        """The texts of a column, how often each occurs, and the last; in memory that follows k."""
        (counter, last), texts = self._scan([column], _count)
        codes, counts = counter._values().astype(np.int64), counter._counts()
        if self.width == 1:
            counts[self._is_idle(texts)[codes]] = 0
            blank, newest = texts[codes] == "", counts.nonzero()[0].max(initial=0)
            if blank[:newest].any() or (blank.any() and texts[last]):
                self.note(_GAPS)
        return texts[codes[counts > 0]], counts[counts > 0], texts[last] if counter.n else ""

    def _scan(
        self, columns: Sequence[int], gather: Callable[[Chunks], Result]
    ) -> tuple[Result, np.ndarray]:
        """Cells come as bytes, of a width guessed from the first rows, or else as strings."""
        longest = [max(map(len, cells)) for cells in zip(*self.head, strict=False)]
        lexicon, footer = Lexicon(), list[str]()
        try:
            types = {i: _bytes_for(longest[i], self.width) for i in columns}
            result = gather(self.scanner.codes(columns, types, lexicon, footer))
        except CellTooLong:
            lexicon, footer = Lexicon(), []
            strings = dict.fromkeys(columns, np.dtype(object))
            result = gather(self.scanner.codes(columns, strings, lexicon, footer))
        if footer:
            self.note(f"Text below the table was skipped: {listed(footer, 3)}.")
        return result, tidy_all(lexicon.texts())

    def _is_idle(self, texts: np.ndarray) -> np.ndarray:
        """Which texts of a lone column are blank lines or comments."""
        idle = texts == ""
        for i in np.flatnonzero(np.isin(texts.astype("U1"), ("#", "`"))):
            if is_comment(texts[i]) and (len(texts[i]) > 1 or self.is_numeric(0)):
                self.note("Lines that begin with '# ' were skipped as comments.")
                idle[i] = True
        return idle


def _bytes_for(longest: int, width: int) -> np.dtype:
    """Room for cells well above the longest seen, in whole words."""
    spare = 3 if width < 20 else 1
    return np.dtype(f"S{8 * (longest // 4 + spare)}" if longest < 200 else object)


def _stack(chunks: Chunks) -> tuple[Ints, np.ndarray]:
    lines, blocks, size = [], [], 0
    for numbers, columns in chunks:
        size += numbers.size * len(columns)
        if size > MAX_CELLS:
            raise InfeasibleError(f"a table of counts may have {MAX_CELLS:,} cells; split it")
        lines.append(numbers)
        blocks.append(np.array(columns, np.int32))
    if not size:
        raise ValueError("the file is empty: it holds no data")
    return np.concatenate(lines), np.concatenate(blocks, axis=1).T


def _count(chunks: Chunks) -> tuple[Counter, int]:
    counter, last = Counter(), 0
    for _, (codes,) in chunks:
        count(codes, into=counter)
        last = codes[-1] if codes.size else last
    return counter, last


def _is_remark(row: list[str]) -> bool:
    return len(row) == 1 and is_comment(row[0])


def _first_lines(text: IO[str]) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    while filled < 200 and (size < 1 << 16 or filled < 8) and (line := text.readline(MAX_LINE)):
        if len(line) == MAX_LINE or len(lines) > 10**5:
            raise InfeasibleError("the file's first lines are too long, or hold no data")
        lines.append(line)
        size += len(line)
        filled += bool(line.strip()) and not is_comment(line)
    return lines
