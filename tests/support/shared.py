"""Reference values and data kept beside the checkout; tests that need them skip otherwise."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_file(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is not here")
    return SHARED / name


def shared_json(name):
    return json.loads(shared_file(name).read_text(encoding="utf-8"))
