"""Imports point one way, and heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import ssp

LAYERS = (
    "support",
    "data",
    "priors",
    "expressions",
    "diagnostics inference mixtures",
    "plots",
    "cli",
)
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}
PACKAGE = Path(ssp.__file__).parent


def imports(node, function=None):
    """Each imported module, with the name of the function that imports it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield child.module, function
        elif isinstance(child, ast.Import):
            yield from ((alias.name, function) for alias in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(
                child, child.name if isinstance(child, ast.FunctionDef) else function
            )


def test_imports_point_down():
    upward = []
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        for module, function in imports(ast.parse(path.read_text(encoding="utf-8"))):
            top, _, target = ".".join(module.split(".")[:2]).partition(".")
            if top == "ssp" and target not in ("", layer):
                allowed = RANKS[target] < RANKS[layer] or (target, function) == ("plots", "plot")
            else:
                allowed = top != "matplotlib" or layer == "plots"
            upward += [] if allowed else [(path.name, module)]
    assert upward == []


def test_no_public_name_loads_a_heavy_library():
    script = (
        "import sys; from ssp import *;"
        "print(*sorted({'scipy', 'pandas', 'matplotlib', 'tqdm'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
