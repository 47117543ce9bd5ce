"""One very long stream and one large study, with the time and peak memory of each.

Run: python bench/long_runs.py [--draws 1e11] [--replicates 10000]
"""

import argparse
import os
import subprocess
import sys
import time

SETTING = ["--base", "norm(0, 1)", "--truth", "0.4*atom(0) + 0.6*norm(2, 1)", "--seed", "1"]
PRIORS = "pitman-yor(0.5, 10)", "dirichlet(10)", "ngg(0.5, 10)", "gnedin(0.5)"


def run(title, priors, *options):
    """Each in a process of its own, so that the peak is its own too."""
    command = [sys.executable, "-m", "ssp", "simulate", *SETTING, *options]
    print(f"\n{title}\n", flush=True)
    start = time.perf_counter()
    with subprocess.Popen(command + [f"--prior={prior}" for prior in priors]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the simulation failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"\n{wall:.1f} s, {cpu:.1f} s of CPU time, {peak / 1e6:.0f} MB at the peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", default="1e11", help="the length of the stream")
    parser.add_argument("--replicates", default="10000", help="the replicates of the study")
    args = parser.parse_args()
    run(f"A stream of {args.draws} draws", PRIORS[:1], "-n", args.draws, "--method", "stream")
    title = f"A study of {args.replicates} replicates to n = 1e15"
    run(title, PRIORS, "-n", "1e15", "--replicates", args.replicates)


if __name__ == "__main__":
    main()
