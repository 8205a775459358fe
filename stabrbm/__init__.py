"""Exact, certified restricted Boltzmann machines for stabilizer codes, and their training in a field."""

from stabrbm._limits import require_size
from stabrbm.algebra.pauli import PauliTable
from stabrbm.braid import Braid
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.geometry import paulis_on, qubit_grids
from stabrbm.codes.graphs import graph_code
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.codes.lattice import Lattice
from stabrbm.codes.strings import Anyon, StringOperator
from stabrbm.codes.unit_cell import UnitCell
from stabrbm.errors import StabrbmError, TooLargeError
from stabrbm.formats.netket_bridge import from_netket, netket_sampler, to_netket
from stabrbm.formats.objects import as_code
from stabrbm.formats.reader import read_code
from stabrbm.formats.to_stim import to_stim_circuit, to_stim_stabilizers
from stabrbm.formats.writer import write_code
from stabrbm.plots.figure import plot
from stabrbm.rbm.loading import load
from stabrbm.rbm.network import RBM, Syndrome
from stabrbm.rbm.trained import TrainedState
from stabrbm.registry.conformance import check_family
from stabrbm.registry.families import CodeFamily, ModelFamily, PluginError
from stabrbm.registry.hooks import hookimpl
from stabrbm.registry.lookup import families, make_code, make_hamiltonian, plugin_problems, published_rbm, register
from stabrbm.registry.operators import Operators
from stabrbm.registry.parameters import Size
from stabrbm.solver.numeric import NumericSearchError
from stabrbm.solver.obstruction import NoLocalNetworkError
from stabrbm.solver.solve import solve
from stabrbm.sweeps.result import Sweep, load_sweep
from stabrbm.sweeps.run import sweep
from stabrbm.sweeps.transitions import Transition
from stabrbm.verify.certificate import Certificate, certify
from stabrbm.verify.stim_check import CrossCheck, cross_check
from stabrbm.vmc.measurement import measure, measure_all, renyi_entropy
from stabrbm.vmc.observables import standard_observables, wilson_loop
from stabrbm.vmc.result import Result
from stabrbm.vmc.statistics import Estimate
from stabrbm.vmc.training import train

__all__ = [
    "RBM",
    "Anyon",
    "Braid",
    "Certificate",
    "CodeFamily",
    "CrossCheck",
    "Estimate",
    "Hamiltonian",
    "Lattice",
    "ModelFamily",
    "NoLocalNetworkError",
    "NumericSearchError",
    "Operators",
    "PauliTable",
    "PluginError",
    "Result",
    "Size",
    "StabilizerCode",
    "StabrbmError",
    "StringOperator",
    "Sweep",
    "Syndrome",
    "TooLargeError",
    "TrainedState",
    "Transition",
    "UnitCell",
    "as_code",
    "certify",
    "check_family",
    "cross_check",
    "families",
    "from_netket",
    "graph_code",
    "hookimpl",
    "load",
    "load_sweep",
    "make_code",
    "make_hamiltonian",
    "measure",
    "measure_all",
    "netket_sampler",
    "paulis_on",
    "plot",
    "plugin_problems",
    "published_rbm",
    "qubit_grids",
    "read_code",
    "register",
    "renyi_entropy",
    "require_size",
    "solve",
    "standard_observables",
    "sweep",
    "to_netket",
    "to_stim_circuit",
    "to_stim_stabilizers",
    "train",
    "wilson_loop",
    "write_code",
]
