"""Every snippet of the manual and of the docstrings runs."""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ssp

ROOT = Path(__file__).parents[1]
FENCE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if FENCE.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    """A page's Python blocks share a process of their own, and its shell blocks their folder."""
    if shutil.which("bash") is None:
        pytest.skip("needs bash")
    steps = ["import subprocess"]
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        # This very run has done the installing, and is the test command.
        command = re.sub(r"^python3 -m venv .*? pip install .*? && (pytest.*)?", "", code)
        shell = f"subprocess.run(['bash', '-euc', {command!r}], check=True)"
        steps.append(code if language == "python" else shell)
    (tmp_path / "page.py").write_text("\n".join(steps), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(ssp.__path__, "ssp.")]
    results = [
        doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
        for name in names
        if name != "ssp.__main__"
    ]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0
