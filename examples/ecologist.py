"""An ecologist's question: is another season of fieldwork worth it, and can I trust the answer?

    python examples/ecologist.py [FILE] [--plot survey.png]

FILE is any table that `ssp.read` can settle, and its samples are pooled. Without one, the survey
is simulated from a known community, so that the forecast can be set beside what really follows.
"""

import argparse

import numpy as np

import ssp

COVERAGE = 0.99


def simulated_seasons(rng):
    """Two seasons' catches of 2,000 beetles, from 600 species of log-normal abundance."""
    abundance = rng.lognormal(0, 1.8, 600)
    return rng.multinomial(2000, abundance / abundance.sum(), size=2)


def answer(survey):
    comparison = ssp.compare(survey)
    forecast = comparison.extrapolation
    print(f"Which prior describes the survey?\n\n{comparison.summary()}\n")

    print("What would more seasons of the same effort add?\n")
    for seasons in (1, 2, 5):
        law = ssp.extrapolate(survey, seasons * survey.n)
        low, high = law.interval(0.95)
        print(f"  {seasons} more: {law.mean():,.0f} new species (95% interval {low:,} to {high:,})")

    print(f"\nWhen will {COVERAGE:.0%} of individuals belong to species already seen?\n")
    try:
        more = forecast.sample_size(COVERAGE)
        print(f"  After {more:,} more individuals; now {1 - forecast.prob_new():.1%} do.")
    except ssp.InfeasibleError:
        print("  Never, at any effort that could be made.")
    print(f"\nCan I trust that?\n\n{forecast.check(rng=1)}")
    return comparison


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?")
    parser.add_argument("--plot", metavar="FILE", help="save the accumulation curve")
    args = parser.parse_args()
    if args.file:
        (survey,) = ssp.read(args.file, pool=True).values()
        comparison = answer(survey)
    else:
        first, second = simulated_seasons(np.random.default_rng(1))
        comparison = answer(ssp.Tally.from_counts(first))
        print(f"\nThe simulated second season found {np.count_nonzero(second[first == 0])}.")
    if args.plot:
        comparison.plot(5 * comparison.n).savefig(args.plot, dpi=150)


if __name__ == "__main__":
    main()
