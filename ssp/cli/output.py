"""Results as a report, as strict JSON, and as CSV in which text stays text."""

import argparse
import csv
import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ssp.plots.style import draw_to_file
from ssp.support.files import atomic_write
from ssp.support.result import plain
from ssp.support.text import printable


def to_json(value: Any) -> str:
    return json.dumps(plain(value), allow_nan=False)


def present(result: Any, args: argparse.Namespace) -> None:
    """Save the --plot of a result, and print its summary or, for --json, its `to_dict`."""
    if args.plot:
        draw_to_file(result.plot, args.plot)
    print(to_json(result) if args.json else result.summary())


def write_columns(path: str, columns: Mapping[str, Any], as_json: Any = None) -> None:
    """Columns of one length, as CSV or, by the name's ending, as TSV or JSON.

    None and NaN become empty cells. JSON holds `as_json` if that is given.
    """
    suffix = Path(path).suffix.lower()
    with atomic_write(path) as file:
        if suffix == ".json":
            file.write(f"{to_json(columns if as_json is None else as_json)}\n".encode())
            return
        text = io.TextIOWrapper(file, "utf-8", newline="")
        delimiter = "\t" if suffix in (".tsv", ".tab") else ","
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows(
            map(_cell, row) for row in zip(*map(_values, columns.values()), strict=True)
        )
        text.detach()


def _values(column: Any) -> Iterator[Any]:
    """A block at a time: as Python objects, numbers take four times the memory."""
    for start in range(0, len(column), 4096):
        block = column[start : start + 4096]
        yield from block.tolist() if hasattr(block, "tolist") else block


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas; the apostrophe marks them as text.
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return None if value != value else value
