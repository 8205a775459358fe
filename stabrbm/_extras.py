"""Imports of optional dependencies."""

import importlib
from types import ModuleType

from stabrbm.errors import StabrbmError


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        from importlib.metadata import requires

        # Name the packages themselves: that works however stabrbm was installed.
        declared = (line.partition(";") for line in requires("stabrbm") or ())
        wanted = [f'"{name.strip()}"' for name, _, marker in declared if f"=='{extra}'" in marker.replace(" ", "")]
        raise StabrbmError(
            f"this needs the '{extra}' extra ({error.name} is missing): pip install {' '.join(wanted)}"
        ) from error
