"""How often 95% intervals for new species hold the truth, when the data follow PY(0.6, 20).

python bench/intervals.py [RUNS]
"""

import sys

import numpy as np

import ssp

PRIOR, N, M = ssp.PitmanYor(0.6, 20), 300, 3000


def covered(seed):
    labels = PRIOR.sample_labels(N + M, rng=seed)
    tally, new = ssp.Tally(labels[:N]), labels.max() - labels[:N].max()
    result = ssp.fit(tally)
    laws = result.new_species(M), result.prior.posterior(tally).new_species(M)
    intervals = (law.interval() for law in (*laws, ssp.extrapolate(tally, M)))
    return [low <= new <= high for low, high in intervals]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 600
    shares = np.mean([covered(seed) for seed in range(runs)], axis=0)
    for name, share in zip(("fit", "plug-in", "extrapolate"), shares, strict=True):
        print(f"{name:12}{share:.1%} of {runs} runs")
