"""The paths that only long samples take, against exact laws and a plain urn."""

import numpy as np
import pytest
from scipy import stats

from ssp import DirichletProcess, PitmanYor, Tally
from ssp.priors.gibbs import sampling
from ssp_core.births import ScannedBirths
from ssp_core.variates import Stream
from support.partitions import set_partitions
from support.statistics import ALARM, fit_p_value, mean_p_value

PRIORS = [
    DirichletProcess(10),
    DirichletProcess(400),
    PitmanYor(0.5, 10),
    PitmanYor(0.9, 1),
    PitmanYor(0.999, -0.99),
    PitmanYor(-0.5, 150),
]
every_prior = pytest.mark.parametrize("prior", PRIORS, ids=repr)


@pytest.fixture(params=[True, False], ids=["copying", "table"])
def each_allocator(request, monkeypatch):
    monkeypatch.setattr(sampling, "_births_are_dense", lambda *_: request.param)
    monkeypatch.setattr(sampling, "CHUNK", 2500)


def plain_urn(prior, n, rng):
    counts, labels = [], []
    for i in range(n):
        weights = [count - prior.discount for count in counts]
        weights.append(prior.concentration + prior.discount * len(counts) if i else 1)
        label = int(np.searchsorted(np.cumsum(weights), rng.random() * sum(weights)))
        counts += [0] * (label == len(counts))
        counts[label] += 1
        labels.append(label)
    return np.array(labels)


def species_law(prior, n):
    return dict(enumerate(prior.num_species(n).pmf(np.arange(n + 1))))


def step_p_value(prior, labels):
    """Each draw's place in the exact predictive cdf is uniform, by age or by rarity of species."""
    s, t, rng = prior.discount, prior.concentration, np.random.default_rng(0)
    counts, scores = np.zeros(labels.max() + 1, int), []
    counts[0], masses = 1, [t + s, 1 - s, 0, 0]  # of species seen 0, 1, 2 and more times
    for n, label in enumerate(labels[1:].tolist(), 1):
        count = counts[label]
        kind, own, u = min(count, 3), count - s if count else masses[0], rng.random()
        by_age = counts[:label].sum() - s * label + u * own
        scores.append((by_age / (n + t), (sum(masses[:kind]) + u * masses[kind]) / (n + t)))
        masses[kind] -= count - s
        masses[min(count + 1, 3)] += count + 1 - s
        counts[label] += 1
    return stats.kstest(scores, "uniform", axis=0).pvalue.min()


@every_prior
@pytest.mark.usefixtures("each_allocator")
def test_every_draw_follows_the_prediction_rule(prior):
    assert step_p_value(prior, prior.sample_labels(20_000, rng=1)) > ALARM


@pytest.mark.usefixtures("each_allocator")
def test_the_step_check_catches_a_wrong_discount():
    labels = PitmanYor(0.85, 10).sample_labels(20_000, rng=1)
    assert step_p_value(PitmanYor(0.9, 10), labels) < ALARM


@every_prior
@pytest.mark.usefixtures("each_allocator")
def test_any_four_draws_follow_the_eppf(prior):
    rng, draws = np.random.default_rng(2), []
    for _ in range(1500):
        first_seen = {}
        picked = prior.sample_labels(3000, rng=rng)[[1, 700, 2501, 2999]].tolist()
        draws.append(tuple(first_seen.setdefault(x, len(first_seen)) for x in picked))
    exact = {p: np.exp(prior.log_eppf(np.bincount(p))) for p in set_partitions(4)}
    rare_first = dict(sorted(exact.items(), key=lambda item: item[1]))
    assert sum(exact.values()) == pytest.approx(1)
    if max(exact.values()) < 0.98:
        assert fit_p_value(draws, rare_first) > ALARM
    else:
        assert draws.count((0, 1, 2, 3)) > 0.96 * len(draws)


@pytest.mark.parametrize("prior", [DirichletProcess(10), PitmanYor(0.5, 10), PitmanYor(0.9, 10)])
def test_a_sample_of_many_slices_has_the_right_singletons_and_order(prior):
    n = 5_000_000
    labels = prior.sample_labels(n, rng=3)
    assert labels.dtype == np.int32
    assert labels.min() == 0
    assert np.diff(np.maximum.accumulate(labels)).max() == 1
    # Given the first half, the count of each class of species in the second is beta-binomial.
    counts = np.bincount(labels[: n // 2], minlength=labels.max() + 1)
    for inside in counts == 0, counts == 1, counts > 1000:
        weight = (counts[inside] - prior.discount).sum()
        if counts[inside].sum() == 0:
            weight = prior.concentration + prior.discount * np.count_nonzero(counts)
        if weight > 0:
            law = stats.betabinom(n // 2, weight, n // 2 + prior.concentration - weight)
            assert abs(inside[labels[n // 2 :]].sum() - law.mean()) < 5 * law.std()


@every_prior
def test_births_follow_the_law_of_the_number_of_species(prior):
    draws = prior.sample_num_species(2000, size=6000, rng=4).tolist()
    assert fit_p_value(draws, species_law(prior, 2000)) > ALARM


def test_the_check_of_births_catches_a_wrong_parameter():
    draws = PitmanYor(0.9, 10).sample_num_species(2000, size=6000, rng=4).tolist()
    assert fit_p_value(draws, species_law(PitmanYor(0.903, 10), 2000)) < ALARM


def test_scanned_births_follow_the_same_law():
    prior, stream = PitmanYor(0.3, 1), Stream(np.random.default_rng(5))
    chains = (ScannedBirths(1, 1, prior.next_weights) for _ in range(1500))
    draws = [chain.count(stream, 200, lambda _: None) for chain in chains]
    assert fit_p_value(draws, species_law(prior, 200)) > ALARM


def test_counts_agree_with_a_plain_urn():
    prior, rng = PitmanYor(0.4, 2), np.random.default_rng(6)
    plain = [np.bincount(plain_urn(prior, 40, rng)) for _ in range(600)]
    fast = [prior.sample_counts(40, rng=rng) for _ in range(3000)]
    for statistic in len, max, lambda counts: counts[0], lambda counts: (counts == 1).sum():
        assert stats.ks_2samp([*map(statistic, plain)], [*map(statistic, fast)]).pvalue > ALARM


@pytest.mark.parametrize("prior", [DirichletProcess(3), PitmanYor(0.1, 1), PitmanYor(-1, 6)])
def test_counts_at_the_largest_size_are_the_sticks(prior):
    n, rng = 2**53, np.random.default_rng(7)
    samples = [prior.sample_counts(n, rng=rng) for _ in range(800)]
    assert {int(counts.sum()) for counts in samples} == {n}
    s, t = prior.discount, prior.concentration
    second = [counts[1] / (n - counts[0]) for counts in samples]
    assert stats.kstest(second, stats.beta(1 - s, t + 2 * s).cdf).pvalue > ALARM
    if s >= 0:
        assert mean_p_value([*map(len, samples)], prior.num_species(n).mean()) > ALARM


def test_an_urn_goes_on_from_billions_of_draws_in_little_memory():
    data, rng = Tally.from_counts([3_000_000_000, 2_000_000_000, 5, 1]), np.random.default_rng(8)
    gains = []
    for _ in range(2000):
        urn = PitmanYor(0.5, 1).urn(data, rng=rng)
        urn.advance(10**9)
        gains.append(int(urn.counts[2]) - 5)
    law = stats.nbinom(4.5, 5 / 6)  # the beta-binomial law, to one part in 1e9
    assert fit_p_value(gains, dict(enumerate(law.pmf(np.arange(40))))) > ALARM


def test_single_draws_follow_the_prediction_rule_as_the_index_grows():
    prior = PitmanYor(0.7, 5)
    urn = prior.urn(rng=9)
    labels = np.array([urn.draw() for _ in range(20_000)])
    assert step_p_value(prior, labels) > ALARM
