"""The command, the figure and the example."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import ssp
from ssp.cli import main
from support.mixtures import groups

QUICK = ["--draws", "100", "--burn", "100", "--seed", "1"]


@pytest.fixture
def frame():
    x = groups([[0, 0], [15, 15]], 80, np.random.default_rng(0))[0]
    return pd.DataFrame(x.round(3), columns=["$\\a$", "=b"])


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "x.csv", index=False)
    return str(tmp_path / "x.csv")


def test_the_command_gives_what_the_function_gives(frame, path, tmp_path, capsys):
    out, figure = tmp_path / "out.csv", tmp_path / "fit.png"
    columns = ["--column", "$\\a$", "--column", "=b"]
    files = ["--out", str(out), "--plot", str(figure)]
    assert main(["mixture", path, *columns, *QUICK, *files, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    mix = ssp.fit_mixture(frame, ssp.DirichletProcess(1), draws=100, burn=100, rng=1)
    assert record["num_clusters"] == mix.num_clusters.tolist()
    assert record["labels"] == mix.labels.tolist() == pd.read_csv(out)["cluster"].tolist()
    assert sum(record["num_clusters_law"].values()) == pytest.approx(1)
    assert out.read_text().startswith("$\\a$,'=b,cluster\n")
    assert figure.read_bytes().startswith(b"\x89PNG")


def test_a_base_chooses_the_common_variance(path, capsys):
    prior = ["--prior", "pitman-yor(0.5, 1)", "--base", "norm(5, 10)"]
    assert main(["mixture", path, "--column", "2", *prior, *QUICK]) == 0
    report = capsys.readouterr().out
    assert "CommonVariance" in report
    assert "partition: 2 cluster(s)" in report


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--column"),
        (["--column", "1", "2", "--base", "norm()"], "--base is for one column"),
        (["--column", "1", "1"], "collinear"),
    ],
)
def test_the_command_names_the_cause(path, capsys, options, cause):
    assert main(["mixture", path, *options]) == 2
    assert cause in capsys.readouterr().err


def test_the_figure_shows_the_density_without_the_outlier(frame):
    mix = ssp.fit_mixture([*frame["=b"], 1e9], ssp.DirichletProcess(1), draws=50, rng=0)
    figure, ax = pyplot.subplots()
    assert mix.plot(ax) is figure
    grid, heights = ax.lines[0].get_data()
    np.testing.assert_allclose(heights, mix.density(grid))
    assert ax.get_xlim()[1] < 30
    assert "1 far out" in ax.get_title("left")
    pyplot.close(figure)


def test_only_the_mixture_converges():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "remedy.py"))
    figure, axes = pyplot.subplots(1, 2)
    raw, mixed = example["draw_remedy"](*axes, sizes=[30, 3000], draws=100).values()
    pyplot.close(figure)
    assert raw[1] > 0.2
    assert mixed[1] < min(0.03, mixed[0])


def test_columns_chosen_by_number_keep_their_names(path, capsys):
    assert main(["mixture", path, "--column", "2", "1", *QUICK, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["names"] == ["=b", "$\\a$"]
