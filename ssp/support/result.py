"""What every result can do: `summary`, `to_dict`, and `to_frame` if it holds a table."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ssp.support.arrays import read_only
from ssp.support.pickling import Restorable

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure
    import pandas

# In quotes, so that neither library loads before it is used.
DataFrame: TypeAlias = "pandas.DataFrame"
Figure: TypeAlias = "matplotlib.figure.Figure"
Axes: TypeAlias = "matplotlib.axes.Axes"
OptionalAxes: TypeAlias = "matplotlib.axes.Axes | None"


class Result(Restorable, ABC):
    """A result is a frozen dataclass. Where a picture helps, it also has `plot(ax=None)`."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            for item in value.values() if isinstance(value, dict) else [value]:
                if isinstance(item, np.ndarray):
                    read_only(item)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        Result.__post_init__(self)

    @abstractmethod
    def summary(self) -> str:
        """A short report, with the answer first."""

    def to_dict(self) -> dict[str, Any]:
        """The result in plain values, as the command's --json prints it."""
        return plain(self._record())

    def _record(self) -> dict[str, Any]:
        """What `to_dict` converts: by default, the public fields."""
        names = (item.name for item in fields(self))  # type: ignore[arg-type]
        return self._attributes(*(name for name in names if not name.startswith("_")))

    def _attributes(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return self.summary()


class TableResult(Result):
    @abstractmethod
    def columns(self) -> Mapping[str, Any]:
        """The columns of `to_frame`, by name."""

    def to_frame(self) -> DataFrame:
        """The `columns` as a data frame."""
        import pandas

        return pandas.DataFrame(self.columns())


def plain(value: Any) -> Any:
    """As strict JSON holds it: arrays as lists, NaN and infinity as None, other objects as text."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key if type(key) is int else str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not hasattr(value, "tolist"):
        return str(value)
    return value.tolist() if value.dtype.kind in "iu" else plain(value.tolist())


def columns_of(rows: Sequence[Mapping[str, Any]], missing: Any = None) -> dict[str, list[Any]]:
    """A column for each key of any row, in order of first appearance."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, missing) for row in rows] for name in names}
