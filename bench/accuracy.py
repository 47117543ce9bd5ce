"""Score `extrapolate` on real tables: forecast the whole of each from a random part.

    python bench/accuracy.py [--fraction 0.1] [--each] FOLDER ...

Each file in a folder is one table, in a shape that `ssp.read` settles without options, such as a
histogram under the header "frequency n_species". The samples of a file are pooled. The error is
|forecast - truth| / truth for the number of new species; the rare splits with none are left out.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd

import ssp
from ssp.data.subsample import subsample
from ssp.inference.classical import chao1
from ssp.inference.extrapolate import Extrapolation
from ssp.inference.fit import Fit, space_of
from ssp.priors.gibbs.species_law import SpeciesLaw
from ssp_core.variates import Stream

FEWEST_DRAWS = 15
MANY = 100  # new species


def chao_forecast(part, m):
    """The extrapolation that iNEXT uses: Chao1's unseen species, all equally common."""
    unseen, once = chao1(part) - part.k, part.singletons
    return unseen and -unseen * math.expm1(m * math.log1p(-once / (part.n * unseen + once)))


def pitman_yor_forecast(part, m):
    result = Fit._of(space_of("pitman-yor"), part)
    if not result.has_estimate:
        return result.new_species(m).mean()
    return SpeciesLaw([result.prior], part.n, part.k, m).mean()


def score_split(whole, part):
    m, truth = whole.n - part.n, whole.k - part.k
    law = Extrapolation(part).new_species(m)
    low, high = law.interval(0.95)
    return {
        "new": truth,
        "extrapolate": abs(law.mean() / truth - 1),
        "Chao1": abs(chao_forecast(part, m) / truth - 1),
        "Pitman-Yor": abs(pitman_yor_forecast(part, m) / truth - 1),
        "coverage": low <= truth <= high,
        "width": (high - low) / truth,
    }


def score_tables(folders, fraction, splits, seed):
    """The mean scores of each table."""
    stream, rows = Stream(np.random.default_rng(seed)), []
    for path in (path for folder in folders for path in sorted(folder.iterdir())):
        (tally,) = ssp.read(path, pool=True).values()
        whole, size = tally.to_spectrum(), round(fraction * tally.n)
        parts = [subsample(whole, size, stream) for _ in range(splits * (size >= FEWEST_DRAWS))]
        names = {"group": path.parent.name, "table": path.stem}
        rows += [names | score_split(whole, part) for part in parts if part.k < whole.k]
    return pd.DataFrame(rows).groupby(["group", "table"]).mean()


def summarize(tables):
    groups = dict(list(tables.groupby("group")))
    groups |= {"all": tables, f"{MANY} or more new": tables[tables["new"] >= MANY]}
    rows = {
        name: {
            "tables": len(group),
            **group.drop(columns="new").mean(),
            "ratio to Chao1": group["extrapolate"].mean() / group["Chao1"].mean(),
            "losses": (group["extrapolate"] > group["Chao1"]).sum(),
        }
        for name, group in groups.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--fraction", type=float, default=0.1)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", action="store_true", help="also list every table")
    args = parser.parse_args()
    tables = score_tables(args.folders, args.fraction, args.splits, args.seed)
    for frame in [tables] * args.each + [summarize(tables)]:
        print(frame.to_string(float_format="{:.3f}".format), end="\n\n")


if __name__ == "__main__":
    main()
