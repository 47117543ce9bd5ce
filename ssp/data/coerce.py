"""What the arguments `counts` and `data` accept, throughout the package."""

from collections.abc import Mapping
from numbers import Number, Real
from typing import Any

import numpy as np

from ssp.data.batches import has_labels, whole_counts
from ssp.data.spectrum import Spectrum
from ssp.data.tally import Tally
from ssp.support.arrays import Ints

_FEW = 64  # counts, which are quicker to check in Python than in NumPy


def as_counts(counts: Any) -> Ints:
    """A Tally or a sequence of positive counts, as one count a species. Do not write to it."""
    if isinstance(counts, Tally):
        return counts.counts
    if type(counts) in (list, tuple) and len(counts) < _FEW and _small_and_positive(counts):
        return np.array(counts, np.int64)
    whole = whole_counts("counts", counts)
    if not whole.all():
        raise ValueError(
            "counts must be positive, one a species, got 0; use Tally(...) for labels, or"
            " Tally.from_counts(...) to drop zeros"
        )
    return whole


def _small_and_positive(counts: Any) -> bool:
    return all(type(count) is int and 0 < count < 2**40 for count in counts)


def as_spectrum(counts: Any) -> Spectrum:
    """A Tally or a sequence of positive counts, as a spectrum."""
    return counts.to_spectrum() if isinstance(counts, Tally) else Spectrum.of(as_counts(counts))


def as_tally(data: Any, numbers: bool = True) -> Tally:
    """A Tally (not copied), a mapping or labelled Series of counts, or a sequence of observations.

    A bare sequence that could be counts is refused; with `numbers=False`, so is any of numbers.
    """
    if isinstance(data, Tally):
        return data
    if isinstance(data, Mapping):
        if any(isinstance(sample, Tally) for sample in data.values()):
            raise TypeError(f"data holds whole samples; pick one, as in data[{next(iter(data))!r}]")
        return Tally.from_counts(data)
    if has_labels(data) and _holds_amounts(np.asarray(data).ravel()):
        return Tally.from_counts(data)
    tally = Tally(data)
    values = tally.values
    if tally.n and _are_numbers(values) and (not numbers or _could_be_counts(values)):
        raise ValueError(
            "data is a bare sequence of numbers, which could be observations or counts;"
            " pass Tally(...) for observations, or Tally.from_counts(...) for raw counts"
        )
    if tally.n and _could_be_pairs(values):
        raise ValueError(
            "data is a sequence of pairs, which could be observations or values with their counts;"
            " pass Tally(...) for observations, or Tally.from_counts({value: count, ...})"
        )
    return tally


def _are_numbers(values: np.ndarray) -> bool:
    if values.dtype == object:
        return all(isinstance(value, Number) for value in values)
    return values.dtype.kind in "iuf"


def _could_be_counts(values: np.ndarray) -> bool:
    if values.dtype == object:
        return all(isinstance(value, Real) and value % 1 == 0 and not value < 0 for value in values)
    return bool(((values >= 0) & (values == np.floor(values)) & np.isfinite(values)).all())


def _holds_amounts(values: np.ndarray) -> bool:
    """Counts; or proportions, which `from_counts` refuses, and which are no measurements."""
    if not (values.size and _are_numbers(values)):
        return False
    shares = np.isclose(float(values.sum()), [1, 100]).any() and values.min() >= 0
    return bool(shares) or _could_be_counts(values)


def _could_be_pairs(values: np.ndarray) -> bool:
    """Whether each value holds a count beside a label, as those of `Counter.most_common()` do."""
    if not all(isinstance(value, tuple) and len(value) == 2 for value in values):
        return False
    return any(_could_be_counts(np.fromiter(side, object)) for side in zip(*values, strict=True))
