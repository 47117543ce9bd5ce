"""Goodness of fit, at a false-alarm rate of ALARM a check."""

from collections import Counter

import numpy as np
from scipy import stats

ALARM = 1e-5


def fit_p_value(draws, law):
    """Chi-square p-value of hashable draws against {outcome: probability}, rare cells pooled."""
    seen = Counter(draws)
    total = seen.total()
    if any(law.get(outcome, 0) == 0 for outcome in seen):
        return 0.0
    cells = [[0, 0.0]]
    for outcome, probability in law.items():
        if cells[-1][1] >= 20:
            cells.append([0, 0.0])
        cells[-1][0] += seen[outcome]
        cells[-1][1] += probability * total
    if len(cells) > 1 and cells[-1][1] < 20:
        cells[-2:] = [np.sum(cells[-2:], axis=0)]
    observed, expected = np.transpose(cells)
    assert abs(expected.sum() / total - 1) < 1e-6, "the law does not sum to one"
    assert len(cells) > 1, "too few draws to test anything"
    return stats.chi2.sf(np.sum((observed - expected) ** 2 / expected), len(cells) - 1)


def mean_p_value(draws, mean):
    """Two-sided p-value that the draws have this mean."""
    draws = np.asarray(draws, dtype=float)
    return 2 * stats.norm.sf(abs(draws.mean() - mean) / draws.std() * np.sqrt(draws.size))
