"""The table protocol: all that the reader knows of a file, a workbook or an array."""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from ssp.data.batches import count
from ssp.io.cells import Cells, as_text, as_texts, mostly_numbers, tidy
from ssp.io.dialect import Dialect
from ssp.io.options import Column
from ssp.io.words import bare
from ssp.support.arrays import Ints, Mask
from ssp.support.limits import MAX_CELLS
from ssp.support.text import listed, quoted
from ssp_core.data.tally import Counter

GAPS = "Blank lines among the values were skipped."
NO_DATA = "the file is empty: it holds no data"

#: Some rows: the line of each, and for each column that was asked for, its cells.
Chunk: TypeAlias = tuple[Sequence[int], list[Sequence[Any]]]


class Table(ABC):
    """Columns whose cells are text or numbers; a blank cell is "". A subclass states `chunks`.

    Attributes
    ----------
    names : list of str
        One for each column, which is empty if it has none.
    head : list of rows
        The first rows of data, as text. Layouts are inferred from these.
    notes : dict
        Its keys are sentences on what was left out along the way.
    """

    dialect = Dialect(",")

    def __init__(self, names: list[str] | None, head: Sequence[Sequence[Any]]) -> None:
        self.has_header = names is not None
        self.width = len(names or max(head, key=len))
        self.names = names or [""] * self.width
        self.head = [[*map(as_text, row)] + [""] * (self.width - len(row)) for row in head]
        self.notes: dict[str, None] = {}

    @abstractmethod
    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """One pass over the rows of data."""

    def numbers(self, columns: Sequence[int]) -> Iterator[list[np.ndarray] | None]:
        """A quicker pass, over arrays of numbers. None ends it, where a cell may not be one."""
        yield None

    def load(self, columns: Sequence[int]) -> Cells:
        """Every row's cells in these columns."""
        code_of: dict[Any, int] = defaultdict(itertools.count().__next__)
        lines = [np.empty(0, np.int64)]
        blocks = [np.empty((0, len(columns)), np.int32)]
        size = 0
        for numbers, cells in self.chunks(columns):
            size += len(numbers) * len(columns)
            MAX_CELLS.check(size, "split it")
            codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(cells)), np.int32)
            blocks.append(codes.reshape(len(columns), -1).T)
            lines.append(np.fromiter(numbers, np.int64))
        values = np.fromiter(code_of, object)
        found = Cells(np.vstack(blocks), values, np.hstack(lines), self.dialect.delimiter)
        if self.width == 1:
            texts = as_texts(values.tolist())
            blanks = found.lines[(texts == "")[found.codes[:, 0]]]
            found = found.rows(~self._is_idle(texts)[found.codes[:, 0]])
            if (blanks < found.lines.max(initial=0)).any():
                self.note(GAPS)
        if not len(found):
            raise ValueError(NO_DATA)
        return found

    def distinct(self, column: int) -> tuple[np.ndarray, Ints, str]:
        """The texts of a column, how often each occurs, and the last; in memory that follows k."""
        counter = Counter()
        last = ""
        for _, (cells,) in self.chunks([column]):
            count(list(cells), into=counter)
            last = as_text(cells[-1]) if cells else last
        texts = as_texts(counter._values().tolist())
        counts = counter._counts()
        if self.width == 1:
            counts[self._is_idle(texts)] = 0
            blank = texts == ""
            if blank[: counts.nonzero()[0].max(initial=0)].any() or (blank.any() and last):
                self.note(GAPS)
        return texts[counts > 0], counts[counts > 0], last

    def _is_idle(self, texts: np.ndarray) -> Mask:
        """Which texts of a lone column are not data."""
        return texts == ""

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
