"""Draw from a prior, and print one number a line.

The numbers are labels 0, 1, ... in order of first appearance; with --base, the values drawn;
with --counts, how often each species appeared, which needs no memory for the draws.
"""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from ssp.cli import options, output
from ssp.support.files import atomic_write
from ssp.support.limits import MAX_LABELS
from ssp.support.progress import Progress
from ssp_core.data.digits import lines

EXAMPLES = """\
ssp sample --prior "dirichlet(10)" -n 1e6 > labels.txt
ssp sample --prior "pitman-yor(0.5, 10)" -n 1e12 --counts --seed 1 --out counts.txt
ssp sample --prior "ngg(0.5, 1)" --base "norm(0, 1)" -n 100 --json
"""
_BLOCK = 2**16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_prior(parser)
    parser.add_argument("-n", type=options.size, required=True, help="draws, such as 1000 or 1e9")
    parser.add_argument("--counts", action="store_true", help="give the count of each species")
    options.add_seed(parser)
    options.add_json(parser)
    options.add_out(parser, "write to this file, whole or not at all")


def run(args: argparse.Namespace) -> None:
    prior = options.prior_of(args)
    if not args.counts:
        MAX_LABELS.check(args.n, "use --counts")
    kind = "counts" if args.counts else "labels" if prior.base is None else "values"
    draw = {"counts": prior.sample_counts, "labels": prior.sample_labels, "values": prior.sample}
    numbers: Any = draw[kind](args.n, rng=args.seed)
    blocks = _as_lines(numbers)
    if args.json:
        k = numbers.size if args.counts else np.unique(numbers).size
        result = {"prior": repr(prior), "n": args.n, "k": k, kind: numbers}
        blocks = iter([f"{output.to_json(result)}\n"])
    if args.out is None:
        sys.stdout.writelines(blocks)
        return
    with atomic_write(args.out) as file:
        file.writelines(block.encode() for block in blocks)


def _as_lines(numbers: np.ndarray) -> Iterator[str]:
    with Progress(numbers.size, "lines", not sys.stdout.isatty()) as bar:
        for start in range(0, numbers.size, _BLOCK):
            block = numbers[start : start + _BLOCK]
            if block.dtype.kind == "i":
                yield lines(block.astype(np.int64)).decode()
            else:
                # Values repeat, and spelling one out costs more than finding its twins.
                values, where = np.unique(block, return_inverse=True)
                texts = np.array([f"{value!r}\n" for value in values.tolist()], object)
                yield "".join(texts[where].tolist())
            bar.advance(block.size)
