"""Exact, certified restricted Boltzmann machines for stabilizer codes, and their training in a field."""

from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.graphs import graph_code
from stabrbm.codes.lattice import Lattice
from stabrbm.codes.unit_cell import UnitCell
from stabrbm.errors import StabrbmError, TooLargeError

__all__ = ["Lattice", "PauliTable", "StabilizerCode", "StabrbmError", "TooLargeError", "UnitCell", "graph_code"]
