"""Reading counts from the files that people have."""

import warnings

from ssp.data.tally import Tally
from ssp.io.formats import open_table
from ssp.io.infer import read_table
from ssp.io.layouts import SamplesOrErrors
from ssp.io.options import Column, Options
from ssp.io.source import Source, sample_name
from ssp.io.table import Table
from ssp.support.text import listed, quoted

_MOST_WARNINGS = 5


def read(
    path: Source | Table,
    format: str | None = None,
    samples_in: str | None = None,
    label_column: Column | None = None,
    count_column: Column | None = None,
    level: str | float | None = None,
    pool: bool = False,
    *,
    sample_column: Column | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> dict[str, Tally]:
    """Read a file of observations or counts.

    A file that can be read in only one way needs no options. Any other is refused, with n and k
    under each reading and the option that selects it.

    Parameters
    ----------
    path : path or open file
        Text, perhaps compressed, or a spreadsheet; "-" is standard input.
    format : {"observations", "abundances", "counts", "histogram"}, optional
        A row holds one individual's label; one species' count; a label and its count; or a
        count and how many species have it.
    samples_in : {"rows", "columns"}, optional
        For a table of species by samples.
    label_column, count_column, sample_column : str or int, optional
        Columns of a long table, by name or by number from 1. Without `count_column` each row is
        an individual; without `label_column` each row is a species.
    level : str, optional
        The clustering level of a mothur shared file.
    pool : bool
        Add all the samples into one, named "pooled".
    sheet : str, optional
        The sheet of a workbook that has several.
    delimiter : {",", ";", "|", "tab", "space", "none"}, optional
    header : bool, optional
        Whether the first row names the columns. Like `delimiter`, it is seldom needed.
    encoding : str, optional
        Of a text file, such as "shift_jis". UTF-8, UTF-16 and Windows-1252 are detected.

    Returns
    -------
    dict of str to Tally
        Each sample by name; a lone sample is named after the file. A tally's `reading` says how
        the file was read.

    Warns
    -----
    UserWarning
        With the tallies' `remarks`: what was left out or summed, and signs of damaged data.
    """
    options = Options(
        format, samples_in, label_column, count_column, level, pool,
        sample_column, sheet, delimiter, header, encoding,
    )  # fmt: skip
    samples = good_samples(read_each(path, options))
    for remark in gather_remarks(samples):
        warnings.warn(remark, UserWarning, stacklevel=2)
    return samples


def read_each(path: Source | Table, options: Options) -> SamplesOrErrors:
    """Each sample, or what is wrong with it. Some samples may be empty, but not all."""
    with open_table(path, options) as table:
        reading = read_table(table, options)
    phrase = reading.phrase
    samples = reading.samples
    if "" in samples:
        samples = {sample_name(path): samples[""]}
    elif options.pool:
        pooled = Tally()
        for tally in good_samples(samples).values():
            pooled += tally
        phrase = f"{phrase}, pooled over {len(samples):,} samples"
        samples = {"pooled": pooled}
    tallies = [tally for tally in samples.values() if isinstance(tally, Tally)]
    if not any(tally.n for tally in tallies):
        good_samples(samples)
        raise ValueError("the file is empty of individuals: every count is zero or unlabelled")
    for tally in tallies:
        tally.reading = phrase
        tally.notes = tuple(table.notes)
    return samples


def good_samples(samples: SamplesOrErrors) -> dict[str, Tally]:
    """The same samples, unless one is bad."""
    tallies = {}
    for name, sample in samples.items():
        if isinstance(sample, ValueError):
            raise ValueError(f"sample {quoted(name)}, {sample}")
        tallies[name] = sample
    return tallies


def gather_remarks(samples: dict[str, Tally]) -> list[str]:
    """Each remark once, with the samples that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = {}
    for name, tally in samples.items():
        for remark in tally.remarks if tally.n else (*tally.notes, "Every count is zero."):
            concerned.setdefault(remark, []).append(name)
    common = [remark for remark, names in concerned.items() if len(names) == len(samples)]
    others = [
        f"In {listed(names, 3)}: {remark}"
        for remark, names in concerned.items()
        if len(names) < len(samples)
    ]
    if len(others) > _MOST_WARNINGS:
        others[_MOST_WARNINGS:] = [f"There are {len(others) - _MOST_WARNINGS:,} more remarks."]
    return common + others
