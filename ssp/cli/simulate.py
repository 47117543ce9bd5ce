"""Draw samples from a truth, and follow the posterior as they grow.

With --prior given more than once, every prior sees the same draws. With --base, the report adds
the posterior's distance from the truth.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from ssp.cli import options, output
from ssp.plots.style import save

EXAMPLES = """\
ssp simulate --prior "pitman-yor(0.5, 10)" --base "norm(0, 1)" \\
    --truth "0.4*atom(0) + 0.6*norm(2, 1)" -n 1e15 --replicates 100 --plot run.png
ssp simulate --prior "dirichlet(10)" --prior "gnedin(0.5)" \\
    --truth "0.7*zipf(2) + 0.3*norm()" -n 1e9 --seed 1 --out study.csv
ssp simulate --prior "ngg(0.5, 10)" --truth "norm()" -n 1e11 --method stream --resume run.ssp
"""
_CONNECT_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_prior(parser, several=True)
    options.add_truth(parser)
    add("-n", type=options.size, required=True, help="the size of each sample, such as 1e15")
    add("--replicates", type=options.size, default=1, metavar="N", help="samples (default: 1)")
    add("--sizes", type=_sizes, metavar="N,N", help="sizes to report on (default: four a decade)")
    add(
        "--method",
        choices=("auto", "stream", "jump"),
        default="auto",
        help="stream draws every observation; jump, the default, has the same law and is faster",
    )
    options.add_seed(parser)
    add("--workers", type=options.size, metavar="N", help="threads (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add(
        "--resume",
        type=options.output_path,
        metavar="FILE",
        help="save progress here, and go on from it if it exists",
    )
    options.add_out(parser, "write a CSV file, with a row for each replicate and size")
    options.add_plot(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from ssp.diagnostics.simulate import study

    job = options.priors_of(args), options.truth_of(args), args.n, args.replicates, args.sizes
    settings = {"rng": args.seed, "workers": args.workers, "resume": args.resume}
    with _executor(args.scheduler) as executor:
        runs = study(*job, args.method, executor=executor, **settings)
    result = runs if len(runs) > 1 else next(iter(runs.values()))
    if args.out:
        output.write_columns(args.out, result.columns())
    if args.plot:
        save(result.plot(), args.plot)
    print(output.to_json(result.to_dict()) if args.json else result.summary())


def _sizes(text: str) -> list[int]:
    return [options.size(part) for part in text.split(",")]


@contextmanager
def _executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    if not address.strip():
        raise ValueError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError(
            "--scheduler needs Dask; install it with: pip install distributed"
        ) from None
    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise OSError(f"the cluster at {address} lost a task: {error!r}") from None
