"""Formulas in lme4's notation. They are parsed, and never run as code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np

from pollbench import Floats

FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "logit": lambda share: np.log(share / (1 - share)),
    "sqrt": np.sqrt,
}
_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_CALL = re.compile(rf"({'|'.join(FUNCTIONS)}|scale|walk)\(\s*({_NAME})\s*\)")
_POWER = re.compile(rf"I\(\s*({_NAME})\s*(?:\^|\*\*)\s*(\d)\s*\)")


@dataclass(frozen=True)
class Factor:
    """A variable, as it is or under one of `FUNCTIONS`, `scale` or `walk`, or to a power."""

    name: str
    function: str = ""
    power: int = 1


@dataclass(frozen=True)
class Effect:
    """A product of factors (none for an intercept), which varies by `group` if there is one."""

    factors: frozenset[Factor]
    group: frozenset[str] = frozenset()


def quoted(name: str) -> str:
    """A variable's name as a formula writes it."""
    return name if name.isidentifier() else f"`{name}`"


@cache
def parse(formula: str) -> tuple[Effect, ...]:
    """The effects of a formula, whose left side is ignored. Raises `ValueError` on bad syntax."""
    fixed, varying = "", []
    for sign, piece in _summands(formula[_unquoted(formula).find("~") + 1 :]):
        if "|" not in _unquoted(piece):
            fixed += f" {sign} {piece}"
            continue
        bar = re.fullmatch(r"\(((?:`[^`]*`|[^|`])+)\|\|?((?:`[^`]*`|[^|`])+)\)", piece)
        if sign == "-" or not bar:
            raise ValueError(f"write a varying effect as + (1|group) or + (1 + x|group): {piece}")
        groups, slopes = _products(f"0 + {bar[2]}"), _products(bar[1])
        if not (groups and all(groups) and slopes):
            raise ValueError(f"{piece} has nothing to vary, or no group to vary by")
        for group in groups:
            if any(factor != Factor(factor.name) for factor in group):
                raise ValueError(f"a group must be a variable's name: {piece}")
            names = frozenset(factor.name for factor in group)
            varying += [Effect(factors, names) for factors in slopes]
    effects = tuple(dict.fromkeys([*map(Effect, _products(f"1 {fixed}")), *varying]))
    if not effects:
        raise ValueError("the formula has no terms")
    for effect in effects:
        walks = any(factor.function == "walk" for factor in effect.factors)
        if walks and (effect.group or len(effect.factors) > 1):
            raise ValueError("walk(...) must be a term by itself")
    return effects


def _unquoted(text: str) -> str:
    return re.sub(r"`[^`]*`", lambda name: "_" * len(name[0]), text)


def _summands(text: str) -> Iterator[tuple[str, str]]:
    """Each part between the outermost plus and minus signs, with its sign."""
    text = text.strip() if text.lstrip().startswith("-") else f"+{text}"
    plain = _unquoted(text)
    depths = list(accumulate((letter == "(") - (letter == ")") for letter in plain))
    if min(depths) < 0 or depths[-1]:
        raise ValueError("the formula's brackets do not match")
    cuts = [i for i, letter in enumerate(plain) if letter in "+-" and not depths[i]]
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        if not (piece := text[start + 1 : end].strip()):
            raise ValueError(f"the formula has nothing after a {text[start]}")
        yield text[start], piece


def _products(text: str) -> list[frozenset[Factor]]:
    """The terms that `*`, `:`, `/` and `^` expand to."""
    from formulaic import Formula  # type: ignore[import-untyped]
    from formulaic.errors import FormulaicError  # type: ignore[import-untyped]

    try:
        terms = list(Formula(text))
    except (FormulaicError, SyntaxError) as error:
        raise ValueError(f"cannot read the formula: {str(error).splitlines()[0]}") from None
    return [
        frozenset(_factor(f.expr, f.eval_method.value) for f in term.factors if f.expr != "1")
        for term in terms
    ]


def _factor(text: str, method: str) -> Factor:
    if method == "lookup":
        return Factor(text)
    if call := _CALL.fullmatch(text):
        return Factor(call[2].strip("`"), call[1])
    if power := _POWER.fullmatch(text):
        return Factor(power[1].strip("`"), power=int(power[2]))
    raise ValueError(
        f"cannot use {text}: a formula takes names, I(x^2), and "
        f"{', '.join([*FUNCTIONS, 'scale'])} or walk of a name"
    )
