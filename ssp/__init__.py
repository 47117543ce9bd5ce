"""Species sampling priors: consistency, exact urns, forecasts and normal mixtures."""

from importlib import import_module

__version__ = "0.1.0"

# __init__.pyi lists the public names, as "from MODULE import NAME as NAME". Each loads on first
# use, so that importing ssp costs next to nothing.
with open(f"{__path__[0]}/__init__.pyi", encoding="utf-8") as _stub:
    _imports = [text.replace("(", " ").split() for text in _stub.read().split("\nfrom ")[1:]]
_MODULES = {words[2]: words[0] for words in _imports}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ssp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_MODULES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
