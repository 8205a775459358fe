"""The index tables that the kernels read, built once for an ansatz and an operator."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stabrbm._limits import require_memory
from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.codes.lanczos import matrix_elements
from stabrbm.rbm.ansatz import Ansatz

LANES = 8
"""Chains that advance together, one in each lane of a vector."""


class Rows(NamedTuple):
    """Row r is `items[start[r]:start[r + 1]]`. Indices are unsigned, which spares numba a test on each."""

    start: Array
    items: Array


class Wiring(NamedTuple):
    features: Rows  # the spins of each feature
    inputs: Array  # a record for each neuron
    uses: Rows  # for each parameter, the features that it multiplies
    use_neuron: Array


class Flips(NamedTuple):
    features: Rows  # the features that each flip negates
    neurons: Rows  # the neurons that it touches
    records: Array  # for each such touch, with the negated features that the neuron reads
    first_record: Array
    repeats: Array  # 1 where a flip touches the same neurons as the one before, as all do in a dense network


class Terms(NamedTuple):
    flips: Flips
    start: Array  # where each flip's terms begin
    strings: Rows  # each term's Z part
    coefficient: Array


class Factors(NamedTuple):
    """What the kernels need of the parameters w. Columns are for a feature of +1 and of -1."""

    half: Array  # exp(2w), exp(-2w)
    flip: Array  # exp(-4w), exp(4w)
    unflip: Array  # exp(4w), exp(-4w)
    slope: Array  # 2 Re(u) / ln 2, for each feature: u is its visible bias less the sum of its weights
    term_slope: Array  # the same for u', the bias plus that sum
    turn: Array  # exp(-2i Im(u'))
    chunk: int  # so many neurons' factors can be multiplied without overflow


class Scratch(NamedTuple):
    """One thread's rows of lanes."""

    features: Array
    cached: Array
    proposed: Array
    tanh: Array
    off: Array


class Output(NamedTuple):
    values: Array  # (3, blocks, sweeps, LANES): the local value's two parts, and log |psi|^2
    spins: Array  # (blocks, sweeps, N or 0, LANES)
    jacobian: Array  # (P, 2P or 0, at least the number of samples)
    taken: Array  # (blocks, moves, LANES), counted up


def _unsigned(values: Array) -> Array:
    return values.astype(np.uint32)


def _rows(matrix: Csr) -> Rows:
    return Rows(_unsigned(matrix.indptr), _unsigned(matrix.indices))


def _starts(keys: Array, count: int) -> Array:
    """Where each key begins once `keys` are sorted."""
    return _unsigned(np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=count))]))


def _records(neurons: Array, starts: Array, feature: Array, parameter: Array) -> Array:
    """For each neuron: its index, where its record ends, and a (feature, parameter) pair for each input.

    One stream, read from end to end, leaves the inner loops enough registers.
    """
    ends = 2 * (starts[1:] + np.arange(1, len(starts)))
    pairs = np.insert(np.stack([feature, parameter], axis=1), starts[:-1], np.stack([neurons, ends], axis=1), axis=0)
    return _unsigned(pairs.ravel())


def aligned(shape: tuple[int, ...], dtype: np.dtype[np.generic] | type = float) -> Array:
    """An empty array that begins on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def scratch(ansatz: Ansatz) -> Scratch:
    hidden = ansatz.num_hidden
    rows = (aligned((count, LANES), ansatz.dtype) for count in (hidden, hidden, hidden + 1, hidden))
    return Scratch(aligned((ansatz.num_features, LANES)), *rows)


def wiring(ansatz: Ansatz) -> Wiring:
    neuron, feature, parameter = ansatz.links
    count = ansatz.num_hidden + 1
    by_neuron = np.argsort(neuron, kind="stable")
    by_parameter = np.argsort(parameter, kind="stable")
    return Wiring(
        _rows(ansatz.features),
        _records(np.arange(count), _starts(neuron, count).astype(int), feature[by_neuron], parameter[by_neuron]),
        Rows(_starts(parameter, ansatz.num_parameters), _unsigned(feature[by_parameter])),
        _unsigned(neuron[by_parameter]),
    )


def flips(ansatz: Ansatz, masks: Csr) -> Flips:
    """The tables for flipping the spins of each row of `masks`."""
    negated = gf2.matmul(masks, gf2.transpose(ansatz.features))
    neuron, feature, parameter = ansatz.links[:, ansatz.links[0] < ansatz.num_hidden]
    readers = csr_array((parameter + 1, (feature, neuron)), shape=(ansatz.num_features, ansatz.num_hidden))
    require_memory(80.0 * gf2.weights(readers)[negated.indices].sum(), "the table of flips")
    seen = readers[negated.indices]
    entry = gf2.entry_rows(seen)
    touch = gf2.entry_rows(negated)[entry].astype(np.int64) * ansatz.num_hidden + seen.indices
    order = np.argsort(touch, kind="stable")
    touches, first = np.unique(touch[order], return_index=True)
    flip, touched = np.divmod(touches, max(ansatz.num_hidden, 1))
    inputs, neurons = np.append(first, len(order)), _starts(flip, masks.shape[0])
    kinds = gf2.first_occurrences(gf2.pattern(neurons, touched, (masks.shape[0], ansatz.num_hidden)))
    return Flips(
        _rows(negated),
        Rows(neurons, _unsigned(touched)),
        _records(touched, inputs, negated.indices[entry[order]], seen.data[order] - 1),
        _unsigned(2 * (inputs[neurons] + neurons)),
        _unsigned(np.diff(kinds, prepend=-1) == 0),
    )


def terms(ansatz: Ansatz, operator: Hamiltonian) -> Terms:
    """The operator's terms, grouped by the spins that they flip. Those that break a constraint give zero."""
    inside = ansatz.allows(operator.terms.x)
    table = operator.terms[inside]
    leaders, group = np.unique(gf2.first_occurrences(table.x), return_inverse=True)
    order = np.argsort(group, kind="stable")
    return Terms(
        flips(ansatz, gf2.take(table.x, leaders)),
        _starts(group, len(leaders)),
        _rows(gf2.take(table.z, order)),
        matrix_elements(operator.coefficients[inside], table)[order],
    )
