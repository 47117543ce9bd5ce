"""Files that list individuals, species or the bins of a histogram, one a row."""

import re
from dataclasses import dataclass
from typing import TypeAlias
from unicodedata import normalize

import numpy as np

from ssp.data.batches import count
from ssp.data.tally import Tally, tally_of
from ssp.io.cells import as_numbers, is_number, is_plain_number
from ssp.io.options import option
from ssp.io.table import Table
from ssp.io.totals import data_rows
from ssp.io.words import NOT_LABELS, names_total
from ssp.support.arrays import Ints
from ssp.support.limits import MAX_SIZE
from ssp.support.text import listed, quoted

_TYPED_BY_HAND = 10_000  # labels at most, which are checked for variant spellings
_POOLED = re.compile(r"(?:>=|≥) ?(\d+)|(\d+) ?(?:\+|or more)|> ?(\d{1,16})")

SamplesOrErrors: TypeAlias = dict[str, Tally | ValueError]


@dataclass(frozen=True)
class Reading:
    """How a file was read, and each sample or what is wrong with it. A lone sample is named ""."""

    phrase: str
    samples: SamplesOrErrors


def read_observations(table: Table, column: int) -> Reading:
    """Each row is an individual. Memory follows the number of distinct labels."""
    tally = _numbers(table, column) or _texts(table, column)
    if table.width > 1:
        phrase = f"one individual a row, labelled by {table.describe(column)}"
    elif table.has_header:
        phrase = f"one observation a line, under the header {quoted(table.names[0])}"
    else:
        first = quoted(table.head[0][0])
        few_singletons = 0 < tally.singletons < tally.n / 20
        if few_singletons and not table.is_numeric(column) and tally.counts[0] == 1:
            table.note(
                f"The first line, {first}, never recurs;"
                f" if it is a header, pass {option('header', True)}."
            )
        phrase = f"one observation a line, of which the first, {first}, is not taken as a header"
    return Reading(phrase, {"": tally})


def _numbers(table: Table, column: int) -> Tally | None:
    """The quick way, for a column of numbers that lose no digit as such."""
    if not all(is_plain_number(row[column]) for row in table.head):
        return None
    tally = Tally()
    for chunk in table.numbers([column]):
        if chunk is None or (chunk[0].dtype.kind == "f" and not (abs(chunk[0]) < MAX_SIZE).all()):
            return None
        count(chunk[0], into=tally)
    return tally


def _texts(table: Table, column: int) -> Tally:
    labels, counts, last = table.distinct(column)
    if table.width > 1 and names_total(last) and labels[-1] == last and counts[-1] == 1:
        table.note(f"The last row, {quoted(last)}, was left out as a total.")
        labels = labels[:-1]
        counts = counts[:-1]
    name = table.names[column]
    if table.width > 1 and name and not is_number(name) and (repeats := labels == name).any():
        table.note(f"Rows that repeat the header, {quoted(name)}, were left out.")
        labels = labels[~repeats]
        counts = counts[~repeats]
    if (blank := labels == "").any():
        table.note(f"Rows with a blank label were left out ({counts[blank].sum():,} in all).")
        labels = labels[~blank]
        counts = counts[~blank]
    _check_labels(table, labels)
    if table.is_numeric(column) and (odd := [label for label in labels if not is_number(label)]):
        table.note(f"Among numbers, text was counted as labels: {listed(odd, 3)}.")
    elif table.width > 1 and (labels == "NA").any():
        table.note("'NA' was counted as a label; if it means unknown, leave those cells blank.")
    return tally_of(as_numbers(labels), counts)


def _check_labels(table: Table, labels: np.ndarray) -> None:
    if labels.size <= _TYPED_BY_HAND:
        spellings: dict[str, str] = {}
        for label in labels:
            first = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
            if first != label and label.strip("."):
                table.note(f"Labels as alike as {listed([first, label])} were kept apart.")
                break
    if table.dialect.quoted and "\n" in "".join(labels.tolist()):
        for label in labels:
            if label.count("\n") > (0 if table.dialect.delimiter in label else 2):
                raise ValueError(f"a stray quote joins several rows into the label {quoted(label)}")


def read_abundances(table: Table, column: int) -> Reading:
    """Each row is a species, known only by its count."""
    others = [other for other in table.used[:8] if other != column and not table.is_numeric(other)]
    cells = table.load([column, *others])
    for label in range(1, len(others) + 1):
        cells = cells.rows(data_rows(table, cells, label, cells.columns([0]).parsed()))
        cells = cells.rows(_labelled(table, cells.labels(label)))
    where = f"in {table.describe(column)}" if table.has_header or table.width > 1 else "listed"
    tally = Tally.from_counts(cells.columns([0]).counts())
    return Reading(f"one abundance a species, {where}", {"": tally})


def read_counts(table: Table, label: int, counted: int | None, sample: int | None) -> Reading:
    """Each row has a label, and a count or the name of a sample or both."""
    cells = table.load([column for column in (label, counted, sample) if column is not None])
    if counted is None:
        phrase = f"one individual a row, labelled by {table.describe(label)}"
        counts = np.ones(len(cells), np.int64)
    else:
        phrase = f"labels in {table.describe(label)} and counts in {table.describe(counted)}"
        counts = cells.columns([1]).counts()
        rows = data_rows(table, cells, 0, counts)
        cells = cells.rows(rows)
        counts = counts[rows, 0]
    labels, kept = species_labels(table, cells.labels(0), counts)
    counts = counts[kept]
    if sample is not None:
        samples = _by_sample(cells.labels(-1)[kept], labels, counts)
        if "(blank)" in samples:
            table.note("Rows without a sample form the sample '(blank)'; were cells merged?")
        return Reading(f"{phrase}, with samples in {table.describe(sample)}", samples)
    tally = tally_of(labels, counts)
    note_repeats(table, int(np.count_nonzero(counts)) - tally.k)
    return Reading(phrase, {"": tally})


def _by_sample(names: np.ndarray, labels: np.ndarray, counts: Ints) -> SamplesOrErrors:
    distinct = {name: code for code, name in enumerate(dict.fromkeys(names))}
    codes = np.fromiter(map(distinct.__getitem__, names), np.int64)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {
        name or "(blank)": tally_of(labels[rows], counts[rows]) if counts[rows].any() else Tally()
        for name, rows in zip(distinct, groups, strict=False)
    }


def note_repeats(table: Table, repeats: int) -> None:
    if repeats:
        table.note(f"The counts of repeated labels were summed ({repeats:,} in all).")


def species_labels(table: Table, labels: np.ndarray, totals: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The labels that name species, and where they are."""
    blank = labels == ""
    kept = ~blank & _labelled(table, labels)
    if lost := totals[blank].sum():
        table.note(f"Rows with a blank label were left out, which lowers n by {lost:,}.")
    labels = labels[kept]
    _check_labels(table, labels)
    numbers = as_numbers(labels)
    # 1.1 and 1.10 may be the codes of two species.
    return (numbers if numbers is labels or len(set(numbers)) == len(set(labels)) else labels), kept


def _labelled(table: Table, labels: np.ndarray) -> np.ndarray:
    """False for the rows, at either end, in which a program counts what it could not label."""
    kept = np.ones(labels.size, bool)
    for row in {*range(labels.size)[:5], *range(labels.size)[-5:]}:  # HTSeq writes five
        kept[row] = labels[row] not in NOT_LABELS
    if not kept.all():
        table.note(f"Rows that are not species were left out: {listed(list(labels[~kept]))}.")
    return kept


def read_histogram(table: Table, bins: int, heights: int) -> Reading:
    """Each row gives a count and how many species have it."""
    cells = table.load([bins, heights])
    if names_total(cells.text(-1, 0)) and len(cells) > 1:
        table.note(f"Line {cells.lines[-1]}, {quoted(cells.text(-1, 0))}, was left out as a total.")
        cells = cells.rows(slice(-1))
    if pooled := _POOLED.fullmatch(cells.text(-1, 0)):
        table.note(f"The last bin, {quoted(pooled[0])}, is pooled, so n is only a lower bound.")
        cells.values[cells.codes[-1, 0]] = pooled[1] or pooled[2] or str(int(pooled[3]) + 1)
    spectrum: dict[int, int] = {}
    for line, (times, species) in zip(cells.lines, cells.counts().tolist(), strict=True):
        if times in spectrum:
            raise ValueError(f"line {line}: a histogram cannot list the count {times} twice")
        spectrum[times] = species
    if spectrum.get(0):
        table.note(f"The bin for a count of zero ({spectrum[0]:,} species) was left out.")
    columns = f"counts in {table.describe(bins)}, numbers of species in {table.describe(heights)}"
    return Reading(f"a histogram ({columns})", {"": Tally.from_spectrum(spectrum)})
