"""A fitted mixture in words and tables."""

from typing import TYPE_CHECKING

import numpy as np

from ssp.mixtures.convergence import FEWEST_DRAWS, agree
from ssp.mixtures.kernels import describe
from ssp.support.text import paragraph, show, table

if TYPE_CHECKING:
    from ssp.mixtures.result import MixtureFit

_MOST_ROWS = 12
_MOST_COLUMNS = 8
_FEW_EFFECTIVE = 100


def cluster_columns(mix: "MixtureFit") -> dict[str, np.ndarray]:
    sizes = np.bincount(mix.labels)
    columns = {"cluster": np.arange(len(sizes)), "size": sizes, "share": sizes / mix.n}
    for name, values in zip(mix.names, mix.data.T, strict=True):
        means = np.bincount(mix.labels, values) / sizes
        squares = np.bincount(mix.labels, (values - means[mix.labels]) ** 2)
        suffix = f" {name}" if len(mix.names) > 1 else ""
        columns |= {f"mean{suffix}": means, f"sd{suffix}": np.sqrt(squares / sizes)}
    return columns


def headline(mix: "MixtureFit") -> str:
    law, draws = mix.num_clusters_law, mix.num_clusters.shape[1]
    low, high = law.interval()
    return (
        f"MixtureFit({mix.n:,} points, {mix.prior!r}, {mix.chains} x {draws:,} draws,"
        f" {show(law.mean())} clusters on average, 95% interval [{low}, {high}])"
    )


def summary(mix: "MixtureFit") -> str:
    columns = f" in {len(mix.names)} columns" if len(mix.names) > 1 else ""
    setting = [
        ("prior", mix.prior),
        ("kernel", describe(mix.kernel)),
        ("draws", f"{mix.num_clusters.shape[1]:,} in each of {mix.chains} chain(s)"),
    ]
    title = f"Normal mixture of {mix.n:,} points{columns}\n{table(setting, '<')}"
    return "\n\n".join([title, _number(mix), _clusters(mix), _diagnostics(mix)])


def _number(mix: "MixtureFit") -> str:
    law = mix.num_clusters_law
    low, high = law.interval()
    text = f"Occupied clusters: mean {show(law.mean())}, 95% interval [{low}, {high}]"
    if high - low < _MOST_ROWS:
        counts = range(low, high + 1)
        chances = (f"{law.pmf(k):.2f}" for k in counts)
        text += "\n" + table([("clusters", *counts), ("probability", *chances)])
    note = "This count includes small, passing clusters; it does not estimate the number of groups."
    return f"{text}\n{paragraph(note)}"


def _clusters(mix: "MixtureFit") -> str:
    columns = dict(list(cluster_columns(mix).items())[: 3 + _MOST_COLUMNS])
    largest = np.argsort(-columns["size"], kind="stable")
    rows = zip(*(values[largest[:_MOST_ROWS]].tolist() for values in columns.values()), strict=True)
    text = f"Point estimate of the partition: {len(largest)} cluster(s)\n"
    text += table([list(columns), *rows], ">")
    if len(largest) > _MOST_ROWS:
        text += f"\n  and {len(largest) - _MOST_ROWS:,} smaller ones"
    return text


def _diagnostics(mix: "MixtureFit") -> str:
    rhat, ess = mix.rhat, mix.ess
    sizes = [size for size in ess.values() if size is not None]
    if not sizes:
        return f"Convergence cannot be judged from fewer than {FEWEST_DRAWS} draws."
    rows = [(name, f"{rhat[name]:.3f}", round(size)) for name, size in zip(ess, sizes, strict=True)]
    subject = "The chains" if mix.chains > 1 else "The halves of the one chain"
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
