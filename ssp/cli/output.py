"""Results as strict JSON, and as CSV in which text stays text."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ssp.support.files import atomic_write
from ssp.support.text import printable


def to_json(value: Any) -> str:
    """Arrays become lists, numbers that are not finite null, and other objects their text."""
    return json.dumps(_plain(value), allow_nan=False)


def print_json(value: Any) -> None:
    print(to_json(value))


def write_json(path: str, value: Any) -> None:
    with atomic_write(path) as file:
        file.write(f"{to_json(value)}\n".encode())


def write_csv(path: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """None and NaN become empty cells."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
        text.detach()


def write_columns(path: str, columns: Mapping[str, Any]) -> None:
    """Named columns of one length, as CSV; or as a JSON object if the path ends in .json."""
    if str(path).lower().endswith(".json"):
        write_json(path, columns)
        return
    values = [_values(column) for _, column in columns.items()]
    write_csv(path, list(columns), zip(*values, strict=True))


def _values(column: Any) -> Iterator[Any]:
    """A block at a time: as Python objects, numbers take four times the memory."""
    for start in range(0, len(column), 4096):
        block = column[start : start + 4096]
        yield from block.tolist() if hasattr(block, "tolist") else block


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if not hasattr(value, "tolist"):
        return str(value)
    return value.tolist() if value.dtype.kind in "iu" else _plain(value.tolist())


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas; the apostrophe marks them as text.
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return None if value != value else value
