"""The numeric search of Deng, Li and Das Sarma, for any code. docs/numeric.md explains it."""

from stabrbm.solver.numeric.report import NumericSearchError
from stabrbm.solver.numeric.search import numeric_search

__all__ = ["NumericSearchError", "numeric_search"]
