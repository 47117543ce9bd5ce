"""Files that list individuals, species or the bins of a histogram, one a row."""

import re
from dataclasses import dataclass

import numpy as np

from ssp.data.batches import count
from ssp.data.files.cells import as_numbers, is_number, is_plain_number, tidy, to_counts, to_labels
from ssp.data.files.dialect import is_comment
from ssp.data.files.options import listed, option, quoted
from ssp.data.files.table import Table
from ssp.data.files.words import names_total
from ssp.data.tally import Tally, tally_of
from ssp.support.arrays import Ints
from ssp.support.checks import MAX_SIZE


@dataclass(frozen=True)
class Reading:
    """How a file was read, and each sample or what is wrong with it. A lone sample is named ""."""

    phrase: str
    samples: dict[str, Tally | ValueError]


def read_observations(table: Table, column: int) -> Reading:
    """Each row is an individual. Memory follows the number of distinct labels."""
    tally = _numeric_observations(table, column) or _text_observations(table, column)
    if table.width > 1:
        phrase = f"one individual a row, labelled by {table.describe(column)}"
    elif table.has_header:
        phrase = f"one observation a line, under the header {quoted(table.names[0])}"
    else:
        first = quoted(table.head[0][0])
        phrase = f"one observation a line, of which the first, {first}, is not taken as a header"
    return Reading(phrase, {"": tally})


def _numeric_observations(table: Table, column: int) -> Tally | None:
    """The quick way, for a column that pandas can read as numbers without losing a digit."""
    if not all(is_plain_number(row[column]) for row in table.head):
        return None
    tally = Tally()
    try:
        for frame in table.frames({column: None}, numbered=False):
            values = frame[column].to_numpy()
            exact = values.dtype.kind == "f" and (np.abs(values) < MAX_SIZE).all()
            if not (exact or values.dtype.kind in "iu"):
                return None
            count(values, into=tally)
    except ValueError:
        return None  # the slow way knows the line
    return tally


def _text_observations(table: Table, column: int) -> Tally:
    raw, last = Tally(), ""
    for _, cells in table.chunks([column]):
        count(cells[:, 0], into=raw)
        last = cells[-1, 0] if len(cells) else last
    texts = raw.values.astype(object, copy=False)
    labels, counts = to_labels(texts), raw.counts
    distinct = labels.tolist()
    if table.width == 1:
        counts[_positions(distinct, "")] = 0
        comments = [i for i, label in enumerate(distinct) if label[:2] in ("# ", "``")]
        comments = [i for i in comments if is_comment(distinct[i])]
        if comments:
            table.note(f"Comments were skipped: {listed(labels[comments].tolist(), 3)}.")
            counts[comments] = 0
    elif distinct and names_total(last) and texts[-1] == last and counts[-1] == 1:
        table.note(f"The last row, {quoted(last)}, was left out as a total.")
        counts[-1] = 0
    if table.names[column] and (repeats := _positions(distinct, table.names[column])):
        table.note(f"Rows that repeat the header, {quoted(table.names[column])}, were left out.")
        counts[repeats] = 0
    if blanks := counts[_positions(distinct, "")].sum():
        table.note(f"{blanks:,} rows with a blank label were left out.")
        counts[_positions(distinct, "")] = 0
    _check_labels(table, labels)
    if table.is_numeric(column) and (odd := [x for x in labels[counts > 0] if not is_number(x)]):
        table.note(f"Among numbers, text was counted as labels: {listed(odd, 3)}.")
    elif table.width > 1 and "NA" in distinct:
        table.note("'NA' was counted as a label; if it means unknown, leave those cells blank.")
    values = as_numbers(labels[counts > 0])
    if labels is texts and counts.all() and isinstance(values[0] if values.size else 0, str):
        return raw
    return tally_of(values, counts[counts > 0])


def _positions(labels: list[str], label: str) -> list[int]:
    return [i for i, other in enumerate(labels) if other == label] if label in labels else []


def _check_labels(table: Table, labels: np.ndarray) -> None:
    if not table.dialect.quoted:
        return
    for label in labels:
        if "\n" in label and table.dialect.delimiter in label:
            raise ValueError(f"a stray quote joins several rows into the label {quoted(label)}")


def read_abundances(table: Table, column: int) -> Reading:
    """Each row is a species, known only by its count."""
    lines, cells = table.load([column, 0] if column else [0])
    if column:
        lines, cells = without_total(table, lines, cells, cells[:, 1], cells[:, :1])
    where = f"in {table.describe(column)}" if table.has_header or table.width > 1 else "listed"
    tally = Tally.from_counts(table.counts(lines, cells[:, 0]))
    return Reading(f"one abundance a species, {where}", {"": tally})


def read_counts(table: Table, label: int, counted: int | None, sample: int | None) -> Reading:
    """Each row has a label, and perhaps a count and the name of a sample."""
    columns = [label, *(column for column in (counted, sample) if column is not None)]
    lines, cells = table.load([*columns, 0])
    if counted is None:
        phrase = f"one individual a row, labelled by {table.describe(label)}"
        counts = np.ones(len(cells), np.int64)
    else:
        phrase = f"labels in {table.describe(label)} and counts in {table.describe(counted)}"
        for names in (0, -1):
            lines, cells = without_total(table, lines, cells, cells[:, names], cells[:, 1:2])
        counts = table.counts(lines, cells[:, 1])
    labels, kept = species_labels(table, cells[:, 0], counts)
    counts, cells = counts[kept], cells[kept]
    if sample is None:
        tally = tally_of(labels, counts)
        if repeats := np.count_nonzero(counts) - tally.k:
            table.note(f"{repeats:,} rows repeat an earlier label; their counts were summed.")
        return Reading(phrase, {"": tally})
    import pandas as pd

    codes, names = pd.factorize(to_labels(cells[:, -2]))
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    samples: dict[str, Tally | ValueError] = {
        name or "(blank)": tally_of(labels[rows], counts[rows]) if counts[rows].any() else Tally()
        for name, rows in zip(names, groups, strict=False)
    }
    return Reading(f"{phrase}, with samples in {table.describe(sample)}", samples)


def species_labels(table: Table, cells: np.ndarray, totals: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The labels that are not blank, and where they are."""
    labels = to_labels(cells)
    kept = labels != ""
    if lost := totals[~kept].sum():
        blank = np.count_nonzero(~kept)
        table.note(f"{blank:,} rows with a blank label ({lost:,} individuals) were left out.")
    labels = labels[kept]
    _check_labels(table, labels)
    numbers = as_numbers(labels)
    # 1.1 and 1.10 may be the codes of two species.
    return (numbers if numbers is labels or len(set(numbers)) == len(set(labels)) else labels), kept


def without_total(
    table: Table, lines: Ints, cells: np.ndarray, labels: np.ndarray, counted: np.ndarray
) -> tuple[Ints, np.ndarray]:
    """Drop a last or first row that is called a total and, in some column, is one."""
    for row, others in ((-1, slice(-1)), (0, slice(1, None))):
        if len(cells) > 1 and names_total(labels[row]):
            counts = to_counts(counted, table.dialect.delimiter)
            sums = counts[others].clip(0).sum(axis=0)
            name = f"Line {lines[row]}, {quoted(tidy(labels[row]))},"
            if 2 * np.count_nonzero((sums == counts[row]) & (sums > 0)) >= max(
                np.count_nonzero(sums), 1
            ):
                table.note(f"{name} is the sum of the other rows and was left out.")
                return lines[others], cells[others]
            table.note(f"{name} is not the sum of the other rows, so it was counted as data.")
    return lines, cells


def read_histogram(table: Table, bins: int, heights: int) -> Reading:
    """Each row gives a count and how many species have it."""
    lines, cells = table.load([bins, heights])
    if names_total(cells[-1, 0]) and len(cells) > 1:
        table.note(f"Line {lines[-1]}, {quoted(cells[-1, 0])}, was left out as a total.")
        lines, cells = lines[:-1], cells[:-1]
    if pooled := re.fullmatch(r"(?:>=|≥) ?(\d+)|(\d+) ?(?:\+|or more)", tidy(cells[-1, 0])):
        table.note(f"The last bin, {quoted(pooled[0])}, is pooled, so n is only a lower bound.")
        cells[-1, 0] = pooled[1] or pooled[2]
    spectrum: dict[int, int] = {}
    for line, (times, species) in zip(lines, table.counts(lines, cells).tolist(), strict=True):
        if times in spectrum:
            raise ValueError(
                f"line {line}: the count {times} has a second row, so this is not a histogram;"
                f" for labels and counts, pass {option('format', 'counts')}"
            )
        spectrum[times] = species
    if spectrum.get(0):
        table.note(f"{spectrum[0]:,} species with a count of zero were left out.")
    phrase = f"a histogram: the species in {table.describe(heights)} were each seen as often as {table.describe(bins)} says"
    return Reading(phrase, {"": Tally.from_spectrum(spectrum)})
