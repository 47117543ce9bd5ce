"""Every kind of table gives what its text would, and text is decoded or refused."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import ssp
from ssp.io.arrays import FrameTable, SparseTable

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ACCENTS = "species,count\nchêne,5\nfrêne,3\norme,1\nérable,1\n"


@given(st.integers(0, 999), st.integers(3, 12), st.sampled_from(["rows", "columns"]))
def test_frames_and_sparse_matrices_agree_with_text(seed, width, samples_in):
    counts = np.random.default_rng(seed).poisson(0.8, (6, width)) + np.eye(6, width, dtype=int)
    frame = pd.DataFrame(counts, [f"r{i}" for i in range(6)], [f"c{j}" for j in range(width)])
    lines = frame.iterrows() if samples_in == "rows" else frame.items()
    expected = {name: dict(line[line > 0]) for name, line in lines}
    for table in (
        io.StringIO(frame.to_csv()),
        FrameTable(frame),
        SparseTable(sparse.coo_array(counts), frame.index, frame.columns),
    ):
        samples = ssp.read(table, samples_in=samples_in)
        found = {name: dict(zip(t.values, t.counts, strict=True)) for name, t in samples.items()}
        assert found == expected


def test_a_sparse_matrix_is_never_made_dense():
    counts = sparse.eye_array(300, 30_000, dtype=int)
    tracemalloc.start()
    samples = ssp.read(SparseTable(counts, range(300), range(30_000)), samples_in="rows")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [tally.n for tally in samples.values()] == [1] * 300
    assert peak < 4 * 300 * 30_000


def test_a_frames_cells_are_not_parsed_again():
    labels = ['say "a, b"', "line\nbreak", "#tag"]
    table = FrameTable(pd.DataFrame({"species": labels, "count": [5.0, 3.0, 1.0]}))
    assert ssp.read(table)["sample"] == ssp.Tally.from_counts(
        dict(zip(labels, [5, 3, 1], strict=True))
    )


def test_a_value_that_equals_a_numeric_header_is_kept():
    table = FrameTable(pd.DataFrame({0: ["oak", "elm", "ash"], 1: [12, "3", 1]}))
    assert ssp.read(table, label_column=2)["sample"].n == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [ACCENTS, "oak\noak\ncafé"])
def test_common_encodings_are_detected(text, encoding):
    assert ssp.read(io.BytesIO(text.encode(encoding))) == ssp.read(io.StringIO(text))


def test_a_named_encoding_wins():
    data = "種,count\n楢,5\n楡,1\n".encode("shift_jis")
    assert ssp.read(io.BytesIO(data), encoding="shift_jis")["sample"].values.tolist() == [
        "楢",
        "楡",
    ]
    with pytest.raises(ValueError, match=r"not all in ascii.*--encoding"):
        ssp.read(io.BytesIO(data), encoding="ascii")
    with pytest.raises(ValueError, match="one that Python knows"):
        ssp.read(io.BytesIO(data), encoding="klingon")


def test_padding_with_nul_is_not_part_of_a_label():
    padded = ACCENTS.replace("orme", "orme\0\0")
    assert ssp.read(io.StringIO(padded)) == ssp.read(io.StringIO(ACCENTS))
