import argparse
import io

import pytest

from ssp.cli.reading import add_arguments, read_samples

TABLE = "species,good,empty,bad\na,3,0,1\nb,1,0,0.5\n"


@pytest.fixture
def read(monkeypatch):
    def run(text, *arguments, **options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        parser = argparse.ArgumentParser()
        add_arguments(parser)
        return read_samples(parser.parse_args(["-", *arguments]), **options)

    return run


def test_the_reading_goes_to_standard_error(read, capsys):
    assert read("4\n2\n", "--format", "abundances")["sample"].n == 6
    out, err = capsys.readouterr()
    assert not out
    assert all(part in err for part in ("abundance", "n=6, k=2", "no singletons"))


def test_a_bad_sample_need_not_stop_the_others(read):
    samples = read(TABLE, keep_bad=True)
    assert samples["good"].n == 4
    assert "empty" in str(samples["empty"])
    assert "line 3: '0.5'" in str(samples["bad"])
    assert list(read(TABLE, "--sample", "good")) == ["good"]
    assert list(read(TABLE.replace("0.5", "2"))) == ["good", "bad"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "sample 'bad', line 3"),
        (("--pool",), "sample 'bad', line 3"),
        (("--sample", "empty"), "is empty"),
        (("--sample", "other"), "the samples are 'good'"),
        (("--sample", "good", "--pool"), "not both"),
    ],
)
def test_refusals(read, arguments, message):
    with pytest.raises(ValueError, match=message):
        read(TABLE, *arguments)


def test_labels_cannot_drive_the_terminal(read, capsys):
    read("\x1b[31moak\nelm\n")
    assert "\x1b" not in capsys.readouterr().err
