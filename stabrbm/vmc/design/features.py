"""The parity features of the visible layer, derived from the Hamiltonian and its code."""

import itertools

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.vmc.design import symmetry
from stabrbm.vmc.design.starts import Start

_PER_QUBIT = 4  # a kind of feature with more than so many for each qubit is left out
_FIRST_ORDER_PER_QUBIT = 24
_MOST_BROKEN = 4  # checks that one term breaks: each subset of them is a feature


def inputs(start: Start, group: Array) -> Csr:
    """What the neurons read beside the spins: the terms' Z parts, Z logicals, and pairs that a generator couples."""
    h, code = start.frame.h, start.frame.code
    kinds = [h.terms.z, _equivalent_strings(start)]
    if code is not None:
        generators = code.stabilizers
        kinds += [gf2.take(side.z, gf2.weights(side.x) == 0) for side in (code.logical_x, code.logical_z)]
        kinds.append(_coupled_pairs(generators.x, generators.z))
    most = _PER_QUBIT * h.num_qubits
    return gf2.vstack([symmetry.closure(gf2.distinct_rows(kind), group, most=most) for kind in kinds])


def _coupled_pairs(x: Csr, z: Csr) -> Csr:
    counts = (x.T.astype(np.int32) @ z).tocoo()
    apart = counts.row != counts.col
    ends = np.stack([counts.row[apart], counts.col[apart]], axis=1)
    return gf2.from_entries(np.arange(ends.size) // 2, ends.ravel(), (len(ends), x.shape[1]))


def _equivalent_strings(start: Start) -> Csr:
    """For each term, the Z string that it leaves behind when it acts on the start's phases."""
    terms, (strings, angles) = start.frame.h.terms, start.phases
    odd = gf2.take(strings, np.isclose(np.cos(2 * angles), 0))
    return gf2.add(terms.z, gf2.matmul(gf2.matmul(terms.x, gf2.transpose(odd)), odd))


def first_order(start: Start, group: Array) -> Csr:
    """The features whose biases hold the first order of perturbation theory.

    On the start, a term acts as one Z string times a projector on the checks that it breaks. Expanding the
    projector gives that string times each subset of those checks.
    """
    h, acts_as = start.frame.h, _equivalent_strings(start)
    checks = start.checks
    broken = gf2.matmul(h.terms.x, gf2.transpose(checks))
    found = [gf2.take(acts_as, gf2.weights(broken) == 0)]
    for count in range(1, _MOST_BROKEN + 1):
        terms = gf2.weights(broken) == count
        members = gf2.take(broken, terms).indices.reshape(-1, count)
        for subset in itertools.product((False, True), repeat=count):
            product = gf2.take(acts_as, terms)
            for column in members.T[list(subset)]:
                product = gf2.add(product, gf2.take(checks, column))
            found.append(product)
    return symmetry.closure(gf2.distinct_rows(gf2.vstack(found)), group, most=_FIRST_ORDER_PER_QUBIT * h.num_qubits)


def charges(h: Hamiltonian, features: Csr, constraints: Csr) -> Array:
    """A label for how each feature changes under the X strings that commute with `h`: 0 if it does not.

    A ground state with no signs keeps all those symmetries. So does a neuron whose inputs share one label.
    """
    rest = Elimination(gf2.vstack([h.terms.z, constraints])).reduce(features)
    return np.where(gf2.weights(rest) > 0, 1 + gf2.first_occurrences(rest), 0)
