"""Which shape a table has. Where more than one reading is possible, the user must choose."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NoReturn, cast

import numpy as np

from ssp.data.files import words
from ssp.data.files.lists import (
    Reading,
    read_abundances,
    read_counts,
    read_histogram,
    read_observations,
)
from ssp.data.files.matrices import INCIDENCE, is_mothur, load_matrix, load_mothur, read_matrix
from ssp.data.files.options import Options, option, quoted
from ssp.data.files.table import Table
from ssp.data.tally import Tally


def read_table(table: Table, options: Options) -> Reading:
    if options.samples_in and options.label_column == "none":
        return read_matrix(table, load_matrix(table, None, named=False), options.samples_in)
    label, counted, sample = (
        None if column is None else table.find(column)
        for column in (options.label_column, options.count_column, options.sample_column)
    )
    if is_mothur(table) and label is None and counted is None:
        return _mothur(table, options)
    if options.level is not None:
        raise ValueError(f"{option('level')} is for mothur shared files, and this is not one")
    if options.samples_in == "columns" and label is None:
        label = _species_column(table)
    if options.samples_in:
        return read_matrix(table, load_matrix(table, label), options.samples_in)
    if (label, counted, sample) != (None, None, None):
        return _named_columns(table, options.format, label, counted, sample)
    return _unnamed_columns(table, options.format)


def _unnamed_columns(table: Table, format: str | None) -> Reading:
    columns = table.content
    numeric = list(filter(table.is_numeric, columns[:20]))
    if len(numeric) == 2 and format in (None, "histogram"):
        for bins, heights in (numeric, numeric[::-1]):
            if _settles_histogram(table, bins, heights):
                return read_histogram(table, bins, heights)
    if table.has_header and (format, len(numeric)) in (("abundances", 1), ("histogram", 2)):
        columns = numeric
    if len(columns) == 1:
        return _one_column(table, format, columns[0])
    counted = any(words.names_counts(table.names[column]) for column in columns[:20])
    if format is None and columns != table.used and numeric == columns[:20] and not counted:
        _refuse_matrix(table)  # the row numbers may name samples
    if len(columns) == 2 and format in (None, "counts", "histogram"):
        return _two_columns(table, format, *columns)
    if format:
        unsplit = f" (if each line is one value, pass {option('delimiter', 'none')})"
        _refuse_long(table, f"this table has too many columns to be read as {format}{unsplit}")
    return _many_columns(table)


def _mothur(table: Table, options: Options) -> Reading:
    if options.format or options.samples_in == "columns":
        raise ValueError("a mothur shared file has its samples in rows, and takes no format")
    matrix, level = load_mothur(table, options.level)
    return Reading(
        f"a mothur shared file at level {level}", read_matrix(table, matrix, "rows").samples
    )


def _named_columns(
    table: Table, format: str | None, label: int | None, counted: int | None, sample: int | None
) -> Reading:
    given = [column for column in (label, counted, sample) if column is not None]
    if len(set(given)) < len(given):
        raise ValueError("the label, count and sample columns must differ")
    if format in ("counts", "histogram") and len(table.content) == 2 and len(given) == 1:
        other = next(column for column in table.content if column not in given)
        label, counted = (
            (other if label is None else label),
            (other if counted is None else counted),
        )
    if label is None:
        if counted is None or sample is not None or format == "histogram":
            raise ValueError(f"name the species with {option('label_column')}; {table.choices()}")
        return read_abundances(table, counted)
    if counted is None and format not in (None, "observations"):
        raise ValueError(f"name the counts with {option('count_column')}; {table.choices()}")
    if format == "histogram" and counted is not None:
        return read_histogram(table, label, counted)
    if counted is None:
        for column in table.used[:40]:
            if column not in given and words.names_counts(table.names[column]):
                table.note(
                    f"Rows were counted and {table.describe(column)} was not used;"
                    f" if it holds counts, pass {option('count_column')}."
                )
    if counted is None and sample is None:
        return read_observations(table, label)
    return read_counts(table, label, counted, sample)


def _one_column(table: Table, format: str | None, column: int) -> Reading:
    if format == "abundances":
        return read_abundances(table, column)
    if format in ("counts", "histogram"):
        raise ValueError(
            f"the format {format!r} needs two columns, but the file has one; for a bare list of"
            f" counts, pass {option('format', 'abundances')}"
        )
    if format is None and not table.is_numeric(column):
        _check_unsplit([row[column] for row in table.head])
    if format == "observations" or not table.is_numeric(column):
        return read_observations(table, column)
    raise _ambiguity(
        "a list of numbers could be the abundances of species or observed values",
        abundances=lambda: read_abundances(table, column),
        observations=lambda: read_observations(table, column),
    )


def _check_unsplit(labels: list[str]) -> None:
    """Lines that were not split into cells may still hold more than a label."""
    pairs = [re.fullmatch(r"(.+)[:=,;] ?\d+", label) for label in labels]
    if len({pair[1] for pair in pairs if pair}) >= max(len(labels) - (not pairs[0]), 2):
        problem = "may be a label and its count, which need a column each"
    elif len(labels) == 1 and len(labels[0].split()) > 2:
        problem = "is the only line, and may hold several labels"
    else:
        return
    raise ValueError(
        f"{quoted(labels[-1])} {problem}; for labels alone, pass {option('format', 'observations')}"
    )


def _two_columns(table: Table, format: str | None, left: int, right: int) -> Reading:
    if table.dialect.counts_first:
        left, right = right, left
    if format == "histogram":
        swapped = words.names_species(table.names[left]) and words.names_counts(table.names[right])
        return read_histogram(table, *((right, left) if swapped else (left, right)))
    count_first = words.names_counts(table.names[left]) and words.names_labels(table.names[right])
    if table.is_numeric(left) and (not table.is_numeric(right) or (format and count_first)):
        left, right = right, left
    if format == "counts":
        return read_counts(table, left, right, None)
    label, counted = table.names[left], table.names[right]
    if not table.is_numeric(right) and not words.names_counts(counted):
        _refuse_long(table, "neither column holds counts")
    if table.is_numeric(left) and not words.names_species(label):
        raise _ambiguity(
            "two columns of numbers could be a histogram or labels with counts",
            f"; for two samples, pass {option('samples_in', 'columns')}",
            histogram=lambda: read_histogram(table, left, right),
            counts=lambda: read_counts(table, left, right, None),
        )
    if words.names_samples(label):
        _refuse_matrix(table)
    return _label_and_count(table, left, right)


def _settles_histogram(table: Table, bins: int, heights: int) -> bool:
    name = table.names[bins]
    named = words.names_bins(name) or words.names_counts(name)
    return named and words.names_bin_heights(table.names[heights])


def _label_and_count(table: Table, label: int, counted: int) -> Reading:
    """Labels beside numbers, which must not be something else, such as weights."""
    name = table.names[counted]
    if not words.names_counts(name):
        suspect = table.has_header or table.dialect.spaced or _rises(table, counted)
        repeats = suspect and _repeats(table, label)
        years = all(re.fullmatch(r"(1[789]|20)\d\d", row[counted]) for row in table.head)
        other = years or words.names_covariate(name) or words.names_labels(name)
        if repeats or other or table.numbers_rows(counted):
            whole_lines = table.dialect.spaced and not table.has_header
            rows = option("format", "observations") if whole_lines else option("label_column")
            raise ValueError(
                f"{table.describe(counted)} may not hold counts; if it does, pass"
                f" {option('format', 'counts')}, and if each row is one individual, pass {rows};"
                f" {table.choices()}"
            )
    return read_counts(table, label, counted, None)


def _rises(table: Table, column: int) -> bool:
    """Whether a first column goes up from row to row, as the numbers of records do."""
    cells = [row[column].zfill(20) for row in table.head]
    return column == table.used[0] and all(a < b for a, b in pairwise(cells))


def _repeats(table: Table, column: int) -> bool:
    labels, counts, _ = table.distinct(column)
    return bool((counts[labels != ""] > 1).any())


def _species_column(table: Table) -> int | None:
    ends = table.content[:1] + table.content[-1:]
    return next((column for column in ends if words.names_species(table.names[column])), None)


def _many_columns(table: Table) -> Reading:
    columns = table.content
    species = _species_column(table)
    judged = [column for column in columns[:20] if column != species]
    numeric = [column for column in judged if table.is_numeric(column)]
    names = [
        table.names[column] for column in judged if column != columns[0] or species is not None
    ]
    counted = len(numeric) == 1 and words.names_counts(table.names[numeric[0]])
    if species is not None and counted and not _repeats(table, species):
        return read_counts(table, species, numeric[0], None)
    tests = (words.names_covariate, words.names_labels, words.names_counts)
    fields = [name for name in names if len(name) > 1 and not words.names_total(name)]
    is_long = any(test(name) for name in fields for test in tests) and len(columns) <= 200
    if is_long or not numeric:
        _refuse_long(table, "this table does not say which column to read")
    if species is None:
        _refuse_matrix(table)
    matrix = load_matrix(table, species)
    labels = matrix.rows[matrix.rows != ""]
    if len(set(labels)) < len(labels):
        _refuse_long(table, "species recur down the table, so each row may be one individual")
    return read_matrix(table, matrix, "columns")


def _refuse_long(table: Table, problem: str) -> NoReturn:
    raise ValueError(
        f"{problem}; pass {option('label_column')} if each row is an individual,"
        f" {option('count_column')} if rows have counts, or {option('samples_in')} for species by"
        f" samples; {table.choices()}"
    )


def _refuse_matrix(table: Table) -> NoReturn:
    matrix = load_matrix(table, None)
    if (matrix.counts < 0).any():
        error = matrix.error(*np.argwhere(matrix.counts < 0)[0])
        _refuse_long(table, f"this is not a clean table of counts ({error})")
    remark = f" {INCIDENCE}" if matrix.is_incidence else ""
    n = int(matrix.counts.sum(dtype=np.float64))
    choices = (
        f"{option('samples_in', way)} gives {matrix.counts.shape[axis]:,} sample(s), pooled"
        f" n={n:,}, k={np.count_nonzero(matrix.counts.any(axis=axis)):,}"
        for axis, way in enumerate(("rows", "columns"))
    )
    raise ValueError(f"the samples could be in rows or in columns: {'; '.join(choices)}.{remark}")


def _ambiguity(problem: str, ending: str = "", **formats: Callable[[], Reading]) -> ValueError:
    """An error that shows what each format gives; or their own, if it is the same for all."""
    outcomes, failures = [], []
    for format, read in formats.items():
        try:
            tally = cast(Tally, read().samples[""])
            outcomes.append(f"{option('format', format)} gives n={tally.n:,}, k={tally.k:,}")
        except ValueError as error:
            failures.append(str(error))
            outcomes.append(f"{option('format', format)} fails ({error})")
    if len(failures) == len(formats) and len(set(failures)) == 1:
        return ValueError(failures[0] + ending)
    return ValueError(f"{problem}: {'; '.join(outcomes)}{ending}")
