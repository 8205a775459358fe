"""Bivariate bicycle codes."""

import re
from typing import Annotated

from stabrbm import CodeFamily, StabilizerCode, StabrbmError, UnitCell, hookimpl

POWER = r"([xy])(?:\^?(-?\d{1,9}))?"


def build(
    size: Annotated[int | tuple[int, int], "the orders l and m of x and y, as 12x6"] = (12, 6),
    a: Annotated[str, "the polynomial A in x and y"] = "x^3+y+y^2",
    b: Annotated[str, "the polynomial B in x and y"] = "y^3+x+x^2",
) -> StabilizerCode:
    """A bivariate bicycle code, by default the [[144,12,12]] gross code.

    Its checks are HX = [A|B] and HZ = [B^T|A^T], where x and y shift an l by m torus.
    Its logical operators are computed when asked for.
    """
    in_a, in_b = _exponents(a, "a"), _exponents(b, "b")
    x_check = [f"left[{i},{j}]" for i, j in in_a] + [f"right[{i},{j}]" for i, j in in_b]
    z_check = [f"left[{-i},{-j}]" for i, j in in_b] + [f"right[{-i},{-j}]" for i, j in in_a]
    terms = {"x_check": " ".join(["X", *x_check]), "z_check": " ".join(["Z", *z_check])}
    return UnitCell(sites={"left": (0, 0.5), "right": (0.5, 0)}, terms=terms).build(size)


def _exponents(polynomial: str, name: str) -> list[tuple[int, int]]:
    """The powers of x and y in each term of text such as `1 + x^3 + x*y**2`."""
    exponents = []
    for term in re.sub(r"\s", "", polynomial).replace("**", "^").split("+"):
        if not re.fullmatch(rf"1|{POWER}(\*?{POWER})*", term):
            raise StabrbmError(f"cannot read the term {term[:40]!r} of {name}: write a polynomial like 1+x^3+x*y^2")
        powers = re.findall(POWER, term)
        i, j = (sum(int(power or 1) for letter, power in powers if letter == axis) for axis in "xy")
        if (i, j) in exponents:
            raise StabrbmError(f"{name} has the term {term} twice")
        exponents.append((i, j))
    return exponents


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily("bivariate-bicycle", build, source="Bravyi et al., arXiv:2308.07915", examples=[{}, {"size": 6}])
    ]
