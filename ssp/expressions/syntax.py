"""The grammar of priors, laws and sizes. Nothing here is evaluated.

sum       = term {"+" term}
term      = [number "*"] (call | "(" sum ")")
call      = name ["(" [argument {"," argument}] ")"]
argument  = [name "="] (number | sum)
number    = power ["/" power]
power     = literal [("**" | "^") literal]
"""

import math
import re
from collections import deque
from typing import NamedTuple, NoReturn, TypeAlias

MAX_DEPTH = 8
_TOKEN = re.compile(
    r"(?P<digits>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z][A-Za-z0-9_]*)*)"
    r"|\*\*|\S"
)

Argument: TypeAlias = "float | list[Term]"


class Term(NamedTuple):
    """`weight * name(*args, **keywords)`"""

    weight: float | None
    name: str
    args: list[Argument]
    keywords: dict[str, Argument]


class _Token(NamedTuple):
    kind: str  # "digits", "name", "end", or the symbol itself
    text: str
    position: int


def parse_sum(text: str) -> list[Term]:
    """The terms of an expression such as "0.4*atom(0) + 0.6*norm(2, scale=1)"."""
    reader = _Reader(text)
    terms = reader.sum(0)
    reader.expect("end", "'+' or the end")
    return terms


def parse_number(text: str) -> float:
    """A number such as 1e15, 10**15 or 1/3. Whole numbers come as exact ints."""
    reader = _Reader(text)
    number = reader.number()
    reader.expect("end", "the end")
    return number


def weighted(terms: list[Term]) -> list[tuple[float, Term]]:
    """The terms of positive weight, once the weights are seen to sum to one."""
    if len(terms) > 1 and any(term.weight is None for term in terms):
        raise ValueError("each term of a sum needs a weight, as in 0.4*atom(0) + 0.6*norm(2, 1)")
    weights = [1.0 if term.weight is None else term.weight for term in terms]
    if not 0 <= min(weights) <= max(weights) <= 1:
        raise ValueError("each weight must lie between 0 and 1")
    total = math.fsum(weights)
    if abs(total - 1) > 1e-12:
        raise ValueError(
            f"the weights sum to {total:.13g}, not to one; fractions such as 1/3 are allowed"
        )
    return [(weight, term) for weight, term in zip(weights, terms, strict=True) if weight]


class _Reader:
    """Recursive descent, with a method for each rule."""

    def __init__(self, text: str) -> None:
        found = _TOKEN.finditer(text.replace("\N{MINUS SIGN}", "-"))
        self.tokens = deque(_Token(m.lastgroup or m[0], m[0], m.start()) for m in found)
        self.tokens.extend([_Token("end", "", len(text))] * 2)

    def accept(self, *kinds: str) -> bool:
        return self.tokens[0].kind in kinds and bool(self.tokens.popleft())

    def expect(self, kind: str, wanted: str) -> str:
        if self.tokens[0].kind != kind:
            self.fail(wanted)
        return self.tokens.popleft().text

    def fail(self, wanted: str) -> NoReturn:
        kind, text, position = self.tokens[0]
        found = "the end" if kind == "end" else f"{text[:30]!r} at character {position + 1}"
        raise ValueError(f"expected {wanted}, but found {found}")

    def sum(self, depth: int, weight: float | None = None) -> list[Term]:
        if depth > MAX_DEPTH:
            raise ValueError(f"brackets may be nested at most {MAX_DEPTH} deep")
        terms = self.term(depth, weight)
        while self.accept("+"):
            terms += self.term(depth, None)
        return terms

    def term(self, depth: int, weight: float | None) -> list[Term]:
        if weight is None and self.tokens[0].kind in ("digits", "-"):
            weight = self.number()
            self.expect("*", "'*' after a weight")
        if not self.accept("("):
            return [self.call(depth, weight)]
        terms = self.sum(depth + 1)
        self.expect(")", "'+' or ')'")
        if weight is None:
            return terms
        return [term._replace(weight=weight * share) for share, term in weighted(terms)]

    def call(self, depth: int, weight: float | None) -> Term:
        term = Term(weight, self.expect("name", "a name"), [], {})
        if self.accept("("):
            while not self.accept(")"):
                self.argument(term, depth)
                if self.tokens[0].kind != ")":
                    self.expect(",", "',' or ')'")
        return term

    def argument(self, term: Term, depth: int) -> None:
        if (self.tokens[0].kind, self.tokens[1].kind) == ("name", "="):
            keyword = self.tokens.popleft().text
            if keyword in term.keywords:
                raise ValueError(f"{keyword} is given twice")
            self.tokens.popleft()
            term.keywords[keyword] = self.value(depth)
        elif term.keywords:
            self.fail("name=value after another such argument")
        else:
            term.args.append(self.value(depth))

    def value(self, depth: int) -> Argument:
        if self.tokens[0].kind == "name":
            return self.sum(depth + 1)
        number = self.number()
        return self.sum(depth + 1, number) if self.accept("*") else number

    def number(self) -> float:
        try:
            value = self.power()
            if self.accept("/"):
                value /= self.power()
        except (OverflowError, ZeroDivisionError):
            value = math.inf
        if not math.isfinite(value):
            raise ValueError("a number is too large, or divides by zero")
        return value

    def power(self) -> float:
        sign, value = self.literal()
        if not self.accept("**", "^"):
            return sign * value
        exponent = math.prod(self.literal())
        power = float(value) ** exponent
        return sign * (value**exponent if power < 2**62 else power)

    def literal(self) -> tuple[int, float]:
        sign = -1 if self.tokens[0].kind == "-" else 1
        self.accept("-", "+")
        text = self.expect("digits", "a number").replace("_", "")
        return sign, int(text) if text.isdigit() and len(text) < 19 else float(text)
