"""Tables that are already in memory: a data frame, and a sparse matrix."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ssp.data.batches import has_labels
from ssp.io.cells import Cells, as_cell
from ssp.io.rows import HEAD_ROWS
from ssp.io.table import Chunk, Table

_NARROW = 8  # columns of a sparse matrix that are simply made dense


class FrameTable(Table):
    """A pandas DataFrame. An index that holds labels is its first column."""

    def __init__(self, frame: Any) -> None:
        names = list(map(str, frame.columns))
        self._columns = [column for _, column in frame.items()]
        if has_labels(frame):
            names.insert(0, str(frame.index.name or ""))
            self._columns.insert(0, frame.index.to_flat_index().to_series())
        head = [_cells(column.iloc[:HEAD_ROWS]) for column in self._columns]
        super().__init__(names, list(zip(*head, strict=True)))

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        yield range(1, len(self._columns[0]) + 1), [_cells(self._columns[i]) for i in columns]

    def numbers(self, columns: Sequence[int]) -> Iterator[list[np.ndarray] | None]:
        arrays = [self._columns[i].to_numpy() for i in columns]
        yield arrays if all(array.dtype.kind in "iuf" for array in arrays) else None


def _cells(column: Any) -> list[Any]:
    return list(map(as_cell, column.astype(object).where(column.notna(), "").tolist()))


class SparseTable(Table):
    """A scipy.sparse matrix, whose row names are its first column. It is never made dense."""

    def __init__(self, matrix: Any, row_names: Sequence[Any], column_names: Sequence[Any]) -> None:
        from scipy import sparse

        counts = sparse.csr_array(matrix, copy=True)
        counts.sum_duplicates()
        distinct, counts.data = np.unique(counts.data, return_inverse=True)
        counts.data += 1  # code 0 is that of the cells left out, which hold 0
        self._values = np.fromiter([0, *distinct.tolist(), *map(as_cell, row_names)], object)
        names = sparse.csr_array(1 + distinct.size + np.arange(len(row_names))[:, None])
        self._codes = sparse.hstack([names, counts], format="csr")
        head = self._values[self._codes[:_NARROW].toarray()]
        super().__init__(["", *map(str, column_names)], head.tolist())

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        cells = self._values[self._codes[:, list(columns)].toarray()]
        yield range(1, len(cells) + 1), cells.T.tolist()

    def load(self, columns: Sequence[int]) -> Cells:
        if len(columns) <= _NARROW:
            return super().load(columns)
        lines = np.arange(self._codes.shape[0]) + 1
        return _SparseCells(self._codes[:, list(columns)], self._values, lines, ",")


class _SparseCells(Cells):
    def _column(self, column: int) -> np.ndarray:
        return self.codes[:, [column]].toarray()[:, 0]

    def parsed(self) -> Any:
        counts = self.codes.copy()
        counts.data = Cells(counts.data, self.values, self.lines, self.delimiter).parsed()
        return counts
