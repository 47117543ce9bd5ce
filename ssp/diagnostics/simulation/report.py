"""Simulations in words and small tables."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ssp.support.text import paragraph, table

if TYPE_CHECKING:
    from ssp.diagnostics.simulation.run import Run

_COLUMNS = "k", "prob_new", "C_n", "distance", "posterior_sd"
_ROWS = 6


def of_run(run: "Run") -> str:
    names, verdict = _names([run]), run.verdict
    rows = [(_size(run.n[i]), *_medians(run, names, i)) for i in _shown(run.n)]
    limits = {"prob_new": verdict.prob_new, "distance": verdict.distance}
    if verdict.prob_new is not None:
        rows.append(("limit", *(limits.get(name, "") for name in names)))
    parts = [
        table([("prior", repr(run.prior)), *_settings(run)], "<"),
        table([("n", *names), *rows], ">"),
        paragraph(exhaustion(run)),
        paragraph(f"{verdict.headline.capitalize()}. {verdict.reason}"),
    ]
    return "\n\n".join(filter(None, parts))


def of_study(runs: Mapping[Any, "Run"]) -> str:
    names, first = _names(runs.values())[1:], next(iter(runs.values()))
    settings = [*_settings(first), ("n", _size(first.n[-1])), ("k", *_medians(first, ["k"], -1))]
    rows = [(name, run.verdict.headline, *_medians(run, names, -1)) for name, run in runs.items()]
    notes = [
        paragraph(f"{name}: {note}") for name, run in runs.items() if (note := exhaustion(run))
    ]
    return "\n\n".join(
        [table(settings, "<"), table([("prior", "verdict", *names), *rows], "<<>"), *notes]
    )


def exhaustion(run: "Run") -> str:
    """Where the prior ran out of species, or nothing if it never did."""
    ends = run.exhausted_at[run.exhausted_at > 0]
    if not ends.size:
        return ""
    before = run.n[run.n < ends.min()].max(initial=0)
    where = f"after draw {_size(before)} and by" if 0 < before < ends.max() - 1 else "by"
    share = f" in {ends.size:,} of {run.replicates:,} replicates" if run.replicates > 1 else ""
    return (
        f"The prior ran out of species{share}, {where} draw {_size(ends.max())}. From there on"
        " the sample has probability zero, so there is no posterior to report."
    )


def _settings(run: "Run") -> list[tuple[str, object]]:
    shown = "; medians are shown" if run.replicates > 1 else ""
    return [("truth", run.truth), ("replicates", f"{run.replicates:,}, by {run.method}{shown}")]


def _names(runs: Iterable["Run"]) -> list[str]:
    present = {name for run in runs for name in run}
    return [name for name in _COLUMNS if name in present]


def _shown(sizes: np.ndarray) -> list[int]:
    """A few evenly spaced sizes that end with the last, powers of ten where there are some."""
    picks = [i for i, n in enumerate(sizes[:-1].tolist()) if n > 1 and str(n).rstrip("0") == "1"]
    if sizes.size <= _ROWS or len(picks) < 2:
        picks = list(range(sizes.size - 1))
    picks.append(sizes.size - 1)
    return picks[:: -math.ceil(len(picks) / _ROWS)][::-1]


def _medians(run: "Run", names: list[str], column: int) -> list[float | None]:
    """Lower medians, which keep counts whole; None where any replicate has no value."""
    columns = (run[name][:, column] if name in run else [np.nan] for name in names)
    medians = (np.quantile(values, 0.5, method="lower").item() for values in columns)
    return [None if math.isnan(median) else median for median in medians]


def _size(n: int) -> str:
    short = f"{n:.3g}"
    return short if n >= 10**7 and float(short) == n else f"{n:,}"
