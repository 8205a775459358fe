"""Checks of the numbers that users give as options."""

import math
import numbers
from typing import Any

from stabrbm.errors import StabrbmError


def whole_number(value: Any, name: str, *, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == math.inf else f"from {least} to {most:,.0f}"
        raise StabrbmError(f"{name} must be a whole number {limits}, not {_shown(value)}")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not float(value) > 0:
        raise StabrbmError(f"{name} must be a positive number, not {_shown(value)}")
    return float(value)


def _shown(value: Any) -> str:
    return str(value) if isinstance(value, numbers.Number) else repr(value)
