"""What `ssp fit` reports of each sample, computed for many samples in parallel."""

import signal
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ssp.support.errors import InfeasibleError
from ssp.support.progress import Progress
from ssp.support.threads import count_workers

if TYPE_CHECKING:
    from ssp.data.spectrum import Spectrum
    from ssp.data.tally import Tally
    from ssp.inference.compare import Comparison
    from ssp.inference.fit import Fit
    from ssp.inference.forecaster import Forecaster
    from ssp.priors.gibbs.chart import Chart

Row = dict[str, Any]

_PER_WORKER = 25  # fewer samples than this do not repay starting a process
_CHUNK = 4


class Amount(NamedTuple):
    """A number of further draws, as it was typed."""

    text: str
    draws: int = 0
    times: float = 0


@dataclass(frozen=True)
class Survey:
    """What is asked of every sample. Without a chart, the named families are compared."""

    chart: "Chart | None"
    amounts: tuple[Amount, ...]
    coverage: float
    seed: int | None

    def fit(self, spectrum: "Spectrum", remarks: tuple[str, ...]) -> "Fit | Comparison":
        from ssp.inference.compare import Comparison
        from ssp.inference.fit import Fit

        if self.chart is None:
            return Comparison.of(spectrum, remarks)
        return Fit.of(self.chart, spectrum, remarks)

    def row(self, result: "Fit | Comparison") -> Row:
        from ssp.inference import classical
        from ssp.inference.fit import Fit

        forecaster: Forecaster
        if isinstance(result, Fit):
            fit = forecaster = result
            detail: Row = {"intervals": {name: fit.interval(name) for name in fit.estimates}}
        else:
            fit, forecaster = result.best, result.extrapolation
            detail = {"fits": [_fit_row(each) for each in result.fits.values()]}
        return {
            "n": fit.n,
            "k": fit.k,
            "singletons": fit.spectrum.singletons,
            **_fit_row(fit),
            **classical.estimates(fit.spectrum),
            **self._outlook(forecaster),
            **detail,
            "error": None,
        }

    def _outlook(self, forecaster: "Forecaster") -> Row:
        forecasts = []
        for amount in self.amounts:
            m = amount.draws + round(min(amount.times * forecaster.n, 1e300))
            law, chance = forecaster.new_species(m), forecaster.prob_new(m)
            forecasts.append(
                {"m": m, "mean": law.mean(), "interval": law.interval(), "prob_new": chance}
            )
        try:
            sample_size = forecaster.sample_size(self.coverage)
        except InfeasibleError:
            sample_size = None
        return {
            "prob_new": forecaster.prob_new(),
            "forecasts": forecasts,
            "coverage": self.coverage,
            "sample_size": sample_size,
            "check": forecaster.check(rng=self.seed).to_dict() if forecaster.n > 1 else None,
        }

    def row_or_reason(self, sample: "tuple[Spectrum, tuple[str, ...]] | ValueError") -> Row:
        if isinstance(sample, ValueError):
            return {"n": None, "k": None, "error": str(sample)}
        try:
            return self.row(self.fit(*sample))
        except ValueError as error:
            return {"n": sample[0].n, "k": sample[0].k, "error": str(error)}


def _fit_row(fit: "Fit") -> Row:
    return {
        "family": fit.family,
        "prior": repr(fit.prior) if fit.has_estimate else None,
        **{name: getattr(fit, name) for name in ("estimates", "log_likelihood", "aic", "remarks")},
    }


def fit_each(
    survey: Survey, samples: "dict[str, Tally | ValueError]", workers: int | None
) -> list[Row]:
    """A row for each sample, in order; the same for any number of workers."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    items = [
        sample if isinstance(sample, ValueError) else (sample.to_spectrum(), sample.remarks)
        for sample in samples.values()
    ]
    # A fit is many short calls that hold the GIL, so threads would gain nothing.
    workers = min(count_workers(workers), len(items) // _PER_WORKER)
    pool = None
    if workers > 1:
        ignore_ctrl_c = signal.SIGINT, signal.SIG_IGN
        pool = ProcessPoolExecutor(workers, get_context("spawn"), signal.signal, ignore_ctrl_c)
    rows = []
    try:
        task = survey.row_or_reason
        results = pool.map(task, items, chunksize=_CHUNK) if pool else map(task, items)
        with Progress(len(items), "samples") as bar:
            for name, row in zip(samples, results, strict=True):
                rows.append({"name": name, **row})
                bar.advance()
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return rows


def flatten(survey: Survey, row: Row) -> Row:
    """The row with one value to a column."""
    flat = {key: row[key] for key in ("name", "n", "k")}
    if row["error"]:
        return flat | {"error": row["error"]}
    plain = "singletons family prior log_likelihood aic good_turing chao1 fisher_alpha prob_new"
    flat |= {key: row[key] for key in plain.split()}
    for name, (low, high) in row.get("intervals", {}).items():
        flat |= {name: row["estimates"][name], f"{name}_low": low, f"{name}_high": high}
    for fit in sorted(row.get("fits", ()), key=lambda fit: fit["family"]):
        values = {"aic": fit["aic"], **fit["estimates"]}
        flat |= {f"{fit['family']}_{name}": value for name, value in values.items()}
    for amount, forecast in zip(survey.amounts, row["forecasts"], strict=True):
        name, (low, high) = f"new_{amount.text}", forecast["interval"]
        flat |= {name: forecast["mean"], f"{name}_low": low, f"{name}_high": high}
    check = row["check"] or {}
    flat |= {"sample_size": row["sample_size"]}
    flat |= {f"check_{key}": check.get(key) for key in ("error", "covered")}
    return flat | {"remarks": " ".join(row["remarks"]), "error": None}
