"""SciPy's distributions, made whole again after a pickle."""

from importlib import import_module
from typing import Any


class Restorable:
    """An object that may hold some of them."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _restore(list(state.values()))


def _restore(value: Any) -> None:
    if isinstance(value, list | tuple):
        for item in value:
            _restore(item)
    elif type(value).__module__.startswith("scipy.") and hasattr(value, "icdf"):
        # Unpickling calls Normal.__new__ with no arguments, which makes a StandardNormal. The
        # parameters are still there, but that class ignores them.
        if type(value).__name__ == "StandardNormal" and value._parameters:
            value.__class__ = import_module("scipy.stats").Normal
            value.reset_cache()  # it holds methods of the wrong class
        _restore(list(vars(value).values()))  # a mixture or a transform holds other laws
