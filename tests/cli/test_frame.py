"""What every command shares: help, errors, signals and output."""

import csv
import json
import math
import os
import shlex
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import ssp
from ssp.cli import COMMANDS, main, options, output

SSP = [sys.executable, "-m", "ssp"]
SAMPLE = "sample --prior 'dirichlet(1)'"
VERDICT = "consistency --prior 'dirichlet(1)' --truth 'atom(0)'"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    examples = capsys.readouterr().out.split("examples:\n")[1].replace("\\\n", "")
    ran = []
    monkeypatch.setattr(import_module(f"ssp.cli.{name}"), "run", ran.append)
    for line in examples.splitlines():
        assert main(shlex.split(line.split(" > ")[0], comments=True)[1:]) == 0, line
    assert len(ran) > 1
    assert all(options.priors_of(args) for args in ran if getattr(args, "prior", None))


def test_version_and_help_load_nothing_heavy():
    script = (
        "import sys, contextlib; from ssp.cli import COMMANDS, main\n"
        "with contextlib.suppress(SystemExit): main(['--version'])\n"
        "assert 'numpy' not in sys.modules\n"
        "for name in COMMANDS:\n"
        "    with contextlib.suppress(SystemExit): main([name, '--help'])\n"
        "assert not {'scipy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.startswith(f"ssp {ssp.__version__}\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulat", "invalid choice"),
        ("--json", "COMMAND"),
        ("sample -n 5", "--prior"),
        (f"{SAMPLE} -n 1.5", "whole number"),
        (f"{SAMPLE} -n=-5", "whole number"),
        (f"{SAMPLE} -n 9007199254740993", "2**53"),
        (f"{SAMPLE} -n 1e15", "--counts"),
        (f"{SAMPLE} -n 5 --seed=-1", "--seed"),
        (f"{SAMPLE} -n 5 --prior 'nig(1)'", "one --prior"),
        (f"{SAMPLE} -n 5 --base 'a\x1b[2J\nb'", r"\x1b"),
        (f"{SAMPLE} -n 5 --out .", "a folder"),
        (f"{SAMPLE} -n 1e15 --out missing/x.txt", "no folder"),
        (f"{VERDICT} --plot figure", ".png"),
        ("diagnose missing.txt --prior 'nig(1)'", "missing.txt"),
        ("diagnose a.csv --prior 'nig(1)' --out ./a.csv", "overwrite the input"),
        ("diagnose a.csv --prior 'nig(1)' --out x.png --plot x.png", "overwrite the file"),
    ],
)
def test_bad_input_is_one_line(shell, line, cause):
    assert cause in shell.error(line)
    assert not list(Path().iterdir())


def test_missing_matplotlib_is_found_before_the_work(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in shell.error("diagnose none --prior x --plot x.png")


def start_printing(**settings):
    arguments = [*SSP, *shlex.split(f"{SAMPLE} -n 1e7")]
    process = subprocess.Popen(arguments, stdout=-1, stderr=-1, text=True, **settings)
    assert process.stdout.readline() == "0\n"
    return process


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
def test_a_closed_pipe_is_silent():
    with start_printing() as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
def test_ctrl_c_leaves_no_traceback():
    with start_printing(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("ssp: interrupted\n", 130)


def test_json_is_strict():
    value = {"a": np.array([1.5, np.nan]), 2: (math.inf, np.int64(2**53), np.True_, np.float32(1))}
    assert json.loads(output.to_json(value)) == {"a": [1.5, None], "2": [None, 2**53, True, 1]}


def test_text_in_a_csv_stays_text(tmp_path):
    names = ["=1+1", " @x", "-", 'a,"b"', "é\n"]
    output.write_columns(
        tmp_path / "t.csv", {"+name": names, "x": np.array([-1, 0.1, np.nan, 2, 3])}
    )
    with open(tmp_path / "t.csv", encoding="utf-8", newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert texts == ("'+name", "'=1+1", "' @x", "'-", 'a,"b"', r"é\n")
    assert numbers == ("x", "-1.0", "0.1", "", "2.0", "3.0")
