"""The options and messages of every command that reads a file."""

import argparse
import sys
from dataclasses import fields
from typing import Any, Literal, overload

from ssp.data.tally import Tally
from ssp.io.counts import gather_remarks, good_samples, read_each
from ssp.io.options import DELIMITERS, FORMATS, ORIENTATIONS, Options
from ssp.support.text import listed, printable, quoted

_OPTIONS = {field.name for field in fields(Options)} - {"columns"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """FILE, and the options that say how to read counts from it."""
    add = add_file_arguments(parser).add_argument
    add(
        "--format",
        choices=FORMATS,
        help="a row holds: one individual's label; one species' count; a label and its count;"
        " a count and how many species have it",
    )
    add("--samples-in", choices=ORIENTATIONS, help="for a table of species by samples")
    add("--label-column", metavar="NAME", help="the column of species, by name or number from 1")
    add("--count-column", metavar="NAME", help="the column of counts; without it, rows are counted")
    add("--sample-column", metavar="NAME", help="the column of samples in a long table")
    add("--level", help="the clustering level of a mothur shared file")
    add("--pool", action="store_true", help="add all the samples into one")
    add("--sample", metavar="NAME", help="use this sample alone")


def add_file_arguments(parser: argparse.ArgumentParser) -> Any:
    """FILE, and the options for the file's own form; returns their group."""
    parser.add_argument("file", metavar="FILE", help="text, compressed text, a spreadsheet, or -")
    group = parser.add_argument_group("reading the file (needed only where it is ambiguous)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--delimiter", metavar="D", help=f"one of: {' '.join(DELIMITERS)}")
    group.add_argument(
        "--header", type=_yes_or_no, metavar="{yes,no}", help="whether the first row holds names"
    )
    group.add_argument("--encoding", metavar="NAME", help="of a text file, such as shift_jis")
    return group


def _yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError(f"write yes or no, not {text!r}")
    return text == "yes"


@overload
def read_samples(args: argparse.Namespace, keep_bad: Literal[False] = ...) -> dict[str, Tally]: ...
@overload
def read_samples(
    args: argparse.Namespace, keep_bad: Literal[True]
) -> dict[str, Tally | ValueError]: ...
def read_samples(args: argparse.Namespace, keep_bad: bool = False) -> Any:
    """The samples of FILE, after saying on standard error how it was read.

    With `keep_bad`, a bad or empty sample among several comes as its error. Otherwise a bad one
    raises and an empty one is left out.
    """
    if args.pool and args.sample is not None:
        raise ValueError("pass either --pool or --sample, not both")
    given = {key: value for key, value in vars(args).items() if key in _OPTIONS}
    samples = read_each(args.file, Options(**given))
    if args.sample is not None:
        samples = _pick(samples, args.sample)
    if not keep_bad:
        good_samples(samples)
    tallies = {name: tally for name, tally in samples.items() if isinstance(tally, Tally)}
    _report(tallies, len(samples))
    if not keep_bad:
        return {name: tally for name, tally in tallies.items() if tally.n}
    empty = ValueError("the sample is empty: every count is zero")
    return samples | {name: empty for name, tally in tallies.items() if not tally.n}


def _pick(samples: dict[str, Tally | ValueError], name: str) -> dict[str, Tally | ValueError]:
    if name not in samples:
        raise ValueError(f"there is no sample {name!r}; the samples are {listed(list(samples))}")
    if not good_samples({name: samples[name]})[name].n:
        raise ValueError(f"sample {quoted(name)} is empty: every count is zero")
    return {name: samples[name]}


def _report(tallies: dict[str, Tally], samples: int) -> None:
    first = next(iter(tallies.values()))
    n = _span([tally.n for tally in tallies.values()])
    k = _span([tally.k for tally in tallies.values()])
    several = f"{samples:,} samples with " if samples > 1 else ""
    lines = [f"Read as {first.reading}: {several}n={n}, k={k}."]
    lines += [f"Warning: {remark}" for remark in gather_remarks(tallies)]
    print("\n".join(map(printable, lines)), file=sys.stderr)


def _span(sizes: list[int]) -> str:
    low = min(sizes)
    high = max(sizes)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
