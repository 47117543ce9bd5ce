"""A fitted mixture in words and tables."""

from typing import Any

import numpy as np

from ssp.mixtures.kernel import Kernel
from ssp.numerics.convergence import FEWEST_DRAWS, agree
from ssp.priors.laws import Law
from ssp.support.text import paragraph, show, table

_MOST_ROWS = 12
_MOST_COLUMNS = 11
_FEW_EFFECTIVE = 100


def describe(kernel: Kernel) -> str:
    """The kernel's repr, with its numbers rounded and its arrays left out."""
    shown = (f"{key}={show(v) if np.ndim(v) == 0 else '...'}" for key, v in vars(kernel).items())
    return f"{type(kernel).__name__}({', '.join(shown)})"


def number_of_clusters(law: Law) -> str:
    low, high = law.interval()
    text = f"Occupied clusters: mean {show(law.mean())}, 95% interval [{low}, {high}]"
    if high - low < _MOST_ROWS:
        counts = range(low, high + 1)
        chances = (f"{law.pmf(k):.2f}" for k in counts)
        text += "\n" + table([("clusters", *counts), ("probability", *chances)])
    note = "This count includes small, passing clusters; it does not estimate the number of groups."
    return f"{text}\n{paragraph(note)}"


def partition(columns: dict[str, np.ndarray]) -> str:
    columns = dict(list(columns.items())[:_MOST_COLUMNS])
    largest = np.argsort(-columns["size"], kind="stable")
    rows = zip(*(values[largest[:_MOST_ROWS]].tolist() for values in columns.values()), strict=True)
    text = f"Point estimate of the partition: {len(largest)} cluster(s)\n"
    text += table([list(columns), *rows], ">")
    if len(largest) > _MOST_ROWS:
        text += f"\n  and {len(largest) - _MOST_ROWS:,} smaller ones"
    return text


def agreement(rhat: dict[str, Any], ess: dict[str, Any], chains: int) -> str:
    sizes = [size for size in ess.values() if size is not None]
    if not sizes:
        return f"Convergence cannot be judged from fewer than {FEWEST_DRAWS} draws."
    rows = [(name, f"{rhat[name]:.3f}", round(size)) for name, size in zip(ess, sizes, strict=True)]
    subject = "The chains" if chains > 1 else "The halves of the one chain"
    unsettled = [name for name, value in rhat.items() if not agree(value)]
    if unsettled == ["num_clusters"]:
        verdict = (
            f"{subject} disagree on the number of clusters, so do not rely on its law; raise"
            " draws. They agree on the log density."
        )
    elif unsettled:
        verdict = f"{subject} disagree, so do not rely on these results. Raise burn and draws."
    elif min(sizes) < _FEW_EFFECTIVE:
        verdict = f"{subject} agree, but are worth few independent draws. Raise draws."
    else:
        verdict = f"{subject} agree."
    return f"Convergence\n{table([('', 'R-hat', 'effective draws'), *rows])}\n{paragraph(verdict)}"
