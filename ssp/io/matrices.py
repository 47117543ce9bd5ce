"""Tables of species by samples, either way round."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from ssp.data.tally import tallies_of
from ssp.io import words
from ssp.io.cells import BLANK, MISSING, TEXT, Cells
from ssp.io.layouts import Reading, SamplesOrErrors, note_repeats, species_labels
from ssp.io.options import option
from ssp.io.table import Table
from ssp.io.totals import data_columns, data_rows
from ssp.support.arrays import Ints
from ssp.support.text import listed

INCIDENCE = (
    "The table holds only 0 and 1, so it looks like incidence (presence) data, which these models"
    " do not describe."
)


@dataclass(frozen=True)
class Matrix:
    """`counts`, dense or sparse, has a negative code wherever `cells` does not hold a count."""

    rows: np.ndarray
    columns: np.ndarray
    counts: Any
    cells: Cells

    @property
    def is_incidence(self) -> bool:
        return self.counts.min() >= 0 and self.counts.max() == 1

    def error(self, row: int, column: int) -> ValueError:
        return self.cells.error(row, column, self.counts[row, column])


def load_matrix(table: Table, label: int | None, named: bool = True) -> Matrix:
    """`label` is the column that names the rows, if one does and it is known."""
    cells = table.load(range(table.width))
    if named and label is None:
        label = _naming_column(table, cells)
    others = [i for i in range(table.width) if i != label]
    counts = cells.columns(others).parsed()
    if label is None:
        rows = np.array([f"row {i + 1}" for i in range(len(cells))], object)
    else:
        if skipped := _margins(table, cells.labels(label), range(len(cells)), "Rows"):
            data = np.delete(np.arange(len(cells)), skipped)
            cells = cells.rows(data)
            counts = counts[data]
        rest = data_rows(table, cells, label, counts)
        cells = cells.rows(rest)
        counts = counts[rest]
        rows = cells.labels(label)
    names = [table.names[i] or f"column {i + 1}" for i in others]
    kept = _counted_columns(table, counts, others)
    skipped = _margins(table, names, kept, "Columns")
    kept = data_columns(table, counts, [i for i in kept if i not in skipped], names)
    counts = counts[:, kept] if len(kept) < len(others) else counts
    names = [names[i] for i in kept]
    if (blanks := (counts == BLANK).nonzero())[0].size:
        table.note(f"Blank cells were read as zero ({blanks[0].size:,} in all).")
        counts[blanks] = 0
    if odd := list(filter(_is_covariate, names[:20])):
        table.note(f"Despite their names, these columns were read as counts: {listed(odd)}.")
    return Matrix(rows, np.array(names, object), counts, cells.columns([others[i] for i in kept]))


def _is_covariate(name: str) -> bool:
    return words.names_covariate(name) or words.names_labels(name) or words.names_summary(name)


def _margins(table: Table, names: Any, places: Sequence[int], kind: str) -> list[int]:
    """Rows or columns such as year or richness, at either end; amid the rest they may be words."""

    def is_marginal(i: int) -> bool:
        return _is_covariate(names[i]) or words.names_total(names[i])

    skipped: list[int] = []
    for order in (places, places[::-1]):
        run = list(takewhile(is_marginal, order))
        covariates = [i for i in run if _is_covariate(names[i])]
        if len(run) < len(places) and not all(words.names_occasion(names[i]) for i in covariates):
            skipped += covariates
    if skipped:
        shown = listed([names[i] for i in skipped])
        table.note(f"{kind} whose names are not those of counts were skipped: {shown}.")
    return skipped


def _naming_column(table: Table, cells: Cells) -> int | None:
    first = table.used[0]
    name = table.names[first]
    if not table.is_numeric(first) or words.names_labels(name) or (table.has_header and not name):
        return first
    # The longer a column of rising or distinct numbers is, the less it looks like counts.
    numbers = cells.columns([first]).parsed().sum(axis=1)
    steps = np.diff(numbers)
    if len(numbers) >= (3 if table.has_header else 6) and numbers[0] == 1 and (steps == 1).all():
        table.note(f"The row numbers in {table.describe(first)} were read as names.")
        return first
    rising = len(numbers) >= 6 and (steps > 0).all()
    if rising or (len(numbers) >= 20 and len(set(numbers)) == len(numbers)):
        raise ValueError(
            f"the numbers in {table.describe(first)} could be counts or the names of the rows; pass"
            f" {option('samples_in')} with {option('label_column', first + 1)} for names, or with"
            f" {option('label_column', 'none')} for counts"
        )
    last = table.used[-1]
    return None if table.is_numeric(last) or len(set(cells.labels(last))) < len(cells) else last


def _counted_columns(table: Table, counts: Ints, columns: list[int]) -> list[int]:
    """The positions among `columns` of those that hold counts rather than text or nothing."""
    texts, blanks, missing = ((counts == code).sum(axis=0) for code in (TEXT, BLANK, MISSING))
    wordy = texts > counts.shape[0] - (texts + blanks + missing)
    blank = blanks == counts.shape[0]
    kept = []
    skipped = []
    for i, name in enumerate(table.names[column] for column in columns):
        expected = (wordy[i] or blank[i]) and words.names_lineage(name)
        if wordy[i] and not expected:
            skipped.append(name or f"column {columns[i] + 1}")
        elif not (expected or (blank[i] and not name)):
            kept.append(i)
    if skipped:
        table.note(f"Columns of text were skipped: {listed(skipped, 8)}.")
    if not kept:
        raise ValueError(f"no column holds counts; to count rows, pass {option('label_column')}")
    return kept


def read_matrix(table: Table, matrix: Matrix, samples_in: str) -> Reading:
    in_rows = samples_in == "rows"
    names, species = (matrix.rows, matrix.columns) if in_rows else (matrix.columns, matrix.rows)
    counts = matrix.counts if in_rows else matrix.counts.T
    if matrix.is_incidence:
        table.note(INCIDENCE)
    # Only the filled cells are looked at, by sample and then by species.
    owners, places = counts.nonzero()
    amounts = counts[owners, places]
    totals = np.bincount(places, amounts.clip(0), len(species)).astype(np.int64)
    labels, kept = species_labels(table, species, totals)
    note_repeats(table, len(labels) - len(set(labels)))
    good = kept[places] & (amounts > 0)
    cuts = owners[good].searchsorted(np.arange(1, len(names)))
    positions = (np.cumsum(kept) - 1)[places[good]]
    pieces = zip(np.split(positions, cuts), np.split(amounts[good], cuts), strict=True)
    distinct = _distinct(table, names)
    samples: SamplesOrErrors = dict(zip(distinct, tallies_of(labels, pieces), strict=True))
    bad = np.flatnonzero(amounts < 0)
    for i in bad[np.unique(owners[bad], return_index=True)[1]]:
        cell = (owners[i], places[i]) if in_rows else (places[i], owners[i])
        samples[distinct[owners[i]]] = matrix.error(*cell)
    other = "columns" if in_rows else "rows"
    return Reading(f"a table with samples in {samples_in} and species in {other}", samples)


def _distinct(table: Table, cells: np.ndarray) -> list[str]:
    names: dict[str, int] = {}
    for name in cells:
        stem = name = name or "(blank)"
        while name in names:
            names[stem] += 1
            name = f"{stem} ({names[stem]})"
            table.note("Samples that share a name were kept apart and numbered.")
        names[name] = 1
    return list(names)
