"""The named families, found by looking: a new file in this folder needs no entry here."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

import ssp.priors
from ssp.priors.gibbs.family import Gibbs


def _descendants(cls: type[Gibbs]) -> Iterator[type[Gibbs]]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)


def named_families() -> dict[str, type[Gibbs]]:
    """Each class that sets `family`, by that name; those of users' own modules too."""
    for module in pkgutil.iter_modules(ssp.priors.__path__):
        import_module(f"ssp.priors.{module.name}")
    named = {vars(cls).get("family"): cls for cls in _descendants(Gibbs)}
    return {name: named[name] for name in sorted(filter(None, named))}
