"""Which layout a table has. Where more than one reading is possible, the user must choose."""

from ssp.io import words
from ssp.io.formats import BY_HEADER
from ssp.io.layouts import Reading, read_abundances, read_counts, read_histogram, read_observations
from ssp.io.matrices import load_matrix, read_matrix
from ssp.io.options import Options, option
from ssp.io.refusals import (
    ambiguity,
    check_counts,
    check_unsplit,
    has_repeats,
    refuse_long,
    refuse_matrix,
)
from ssp.io.table import Table

_JUDGED = 20  # columns, which stand for those of a wider table
_WIDEST_LONG = 200  # columns of a table of records


def read_table(table: Table, options: Options) -> Reading:
    for read_format in BY_HEADER:
        if (reading := read_format(table, options)) is not None:
            return reading
    if options.samples_in and options.label_column == "none":
        return read_matrix(table, load_matrix(table, None, named=False), options.samples_in)
    label, counted, sample = (
        None if column is None else table.find(column)
        for column in (options.label_column, options.count_column, options.sample_column)
    )
    if options.samples_in == "columns" and label is None:
        label = _species_column(table)
    if options.samples_in:
        return read_matrix(table, load_matrix(table, label), options.samples_in)
    if (label, counted, sample) != (None, None, None):
        return _named_columns(table, options.format, label, counted, sample)
    return _unnamed_columns(table, options.format)


def _unnamed_columns(table: Table, format: str | None) -> Reading:
    columns = table.content
    numeric = list(filter(table.is_numeric, columns[:_JUDGED]))
    if len(numeric) == 2 and format in (None, "histogram"):
        for bins, heights in (numeric, numeric[::-1]):
            if _settles_histogram(table, bins, heights):
                return read_histogram(table, bins, heights)
    if table.has_header and (format, len(numeric)) in (("abundances", 1), ("histogram", 2)):
        columns = numeric
    if len(columns) == 1:
        return _one_column(table, format, columns[0])
    counted = any(words.names_counts(table.names[column]) for column in columns[:_JUDGED])
    if format is None and columns != table.used and numeric == columns[:_JUDGED] and not counted:
        refuse_matrix(table)  # the row numbers may name samples
    if len(columns) == 2 and format in (None, "counts", "histogram"):
        return _two_columns(table, format, *columns)
    if format:
        unsplit = f" (if each line is one value, pass {option('delimiter', 'none')})"
        refuse_long(table, f"this table has too many columns to be read as {format}{unsplit}")
    return _many_columns(table)


def _named_columns(
    table: Table, format: str | None, label: int | None, counted: int | None, sample: int | None
) -> Reading:
    given = [column for column in (label, counted, sample) if column is not None]
    if len(set(given)) < len(given):
        raise ValueError("the label, count and sample columns must differ")
    if format in ("counts", "histogram") and len(table.content) == 2 and len(given) == 1:
        other = next(column for column in table.content if column not in given)
        label = other if label is None else label
        counted = other if counted is None else counted
    if label is None:
        if counted is None or sample is not None or format == "histogram":
            raise ValueError(f"name the species with {option('label_column')}; {table.choices()}")
        return read_abundances(table, counted)
    if counted is None and format not in (None, "observations"):
        raise ValueError(f"name the counts with {option('count_column')}; {table.choices()}")
    if format == "histogram" and counted is not None:
        return read_histogram(table, label, counted)
    if counted is None:
        for column in table.used[: 2 * _JUDGED]:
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
        check_unsplit([row[column] for row in table.head])
    if format == "observations" or not table.is_numeric(column):
        return read_observations(table, column)
    raise ambiguity(
        "a list of numbers could be the abundances of species or observed values",
        abundances=lambda: read_abundances(table, column),
        observations=lambda: read_observations(table, column),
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
    label = table.names[left]
    counted = table.names[right]
    if not table.is_numeric(right) and not words.names_counts(counted):
        refuse_long(table, "neither column holds counts")
    if table.is_numeric(left) and not words.names_species(label):
        raise ambiguity(
            "two columns of numbers could be a histogram or labels with counts",
            f"; for two samples, pass {option('samples_in', 'columns')}",
            histogram=lambda: read_histogram(table, left, right),
            counts=lambda: read_counts(table, left, right, None),
        )
    if words.names_samples(label):
        refuse_matrix(table)
    check_counts(table, left, right)
    return read_counts(table, left, right, None)


def _settles_histogram(table: Table, bins: int, heights: int) -> bool:
    name = table.names[bins]
    named = words.names_bins(name) or words.names_counts(name)
    return named and words.names_bin_heights(table.names[heights])


def _species_column(table: Table) -> int | None:
    ends = table.content[:1] + table.content[-1:]
    return next((column for column in ends if words.names_species(table.names[column])), None)


def _many_columns(table: Table) -> Reading:
    columns = table.content
    species = _species_column(table)
    judged = [column for column in columns[:_JUDGED] if column != species]
    numeric = [column for column in judged if table.is_numeric(column)]
    names = [
        table.names[column] for column in judged if column != columns[0] or species is not None
    ]
    counted = len(numeric) == 1 and words.names_counts(table.names[numeric[0]])
    if species is not None and counted and not has_repeats(table, species):
        return read_counts(table, species, numeric[0], None)
    tests = (words.names_covariate, words.names_labels, words.names_counts)
    fields = [name for name in names if len(name) > 1 and not words.names_total(name)]
    is_long = any(test(name) for name in fields for test in tests) and len(columns) <= _WIDEST_LONG
    if is_long or not numeric:
        refuse_long(table, "this table does not say which column to read")
    if species is None:
        refuse_matrix(table)
    matrix = load_matrix(table, species)
    labels = matrix.rows[matrix.rows != ""]
    if len(set(labels)) < len(labels):
        refuse_long(table, "species recur down the table, so each row may be one individual")
    return read_matrix(table, matrix, "columns")
