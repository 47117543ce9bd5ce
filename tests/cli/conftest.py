import json
import shlex

import pytest

from ssp.cli import main


class Shell:
    """Runs the command in this process, in an empty folder."""

    def __init__(self, capsys):
        self._capsys = capsys

    def out(self, line):
        status, (out, err) = main(shlex.split(line)), self._capsys.readouterr()
        assert status == 0, err
        return out

    def json(self, line):
        return json.loads(self.out(f"{line} --json"), parse_constant=pytest.fail)

    def error(self, line):
        """The last line of standard error, after checking the manner of the failure."""
        status, (out, err) = main(shlex.split(line)), self._capsys.readouterr()
        assert (status, out) == (2, "")
        assert err.splitlines()[-1].startswith("ssp: error: ")
        return err.splitlines()[-1]


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
