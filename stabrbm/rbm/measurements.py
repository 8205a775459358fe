"""Samples, overlaps and entropies of normal forms, in polynomial time."""

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2, packed
from stabrbm.algebra.elimination import Elimination
from stabrbm.algebra.gauss_sum import GaussSum, gauss_sum
from stabrbm.rbm.normal_form import NormalForm


def sample_bits(form: NormalForm, count: int, rng: np.random.Generator) -> Array:
    """Independent samples: every configuration in the support is equally likely."""
    origin = form.require_origin()
    lanes = form.elimination.complete(packed.random(rng, form.num_qubits, (count + 63) // 64))
    lanes[origin == 1] ^= ~np.uint64(0)
    return packed.to_bits(packed.transpose(lanes, count), form.num_qubits)


def entropy_bits(form: NormalForm, inside: Array) -> int:
    """The entanglement of the qubits where `inside` is set, in bits.

    It is their number less that of the independent stabilizers within them. Those are X^u Z^(Bu + yA), with u inside
    and Au = 0, whose Z part vanishes outside. With h = Qu for the cliques Q, that is one sparse system in (u, y, h).
    """
    form.require_origin()
    neurons, num_cliques = gf2.vstack([form.checks, form.cliques]), int(form.cliques.shape[0])
    count = neurons.shape[0]
    hidden = gf2.vstack(
        [gf2.zeros(count - num_cliques, count), gf2.units(np.arange(count - num_cliques, count), count)]
    )
    within = gf2.hstack([gf2.keep_columns(neurons, inside), hidden])
    beyond = gf2.hstack([gf2.zeros(len(inside), len(inside)), gf2.transpose(gf2.keep_columns(neurons, ~inside))])
    return Elimination(gf2.vstack([within, beyond])).rank - num_cliques - form.elimination.rank


def _cancel_pairs(cliques: Csr, z: Array) -> tuple[Csr, Array]:
    """Two equal cliques are a Z string. Gives the cliques left, and `z` times those strings."""
    left = gf2.unpaired_rows(cliques)
    return left, z ^ ((gf2.column_weights(cliques) - gf2.column_weights(left)) >> 1 & 1).astype(np.uint8)


def _sum_over_support(form: NormalForm, origin: Array) -> GaussSum | None:
    """The sum of i^f(x) over the support."""
    phase, gradient = form.phase_and_gradient(gf2.from_bits(origin[None]))
    linear = form.linear + 2 * gradient.toarray()[0]
    # Write each odd linear term as a clique of one spin, then everything in terms of the free spins.
    singles = gf2.units(np.flatnonzero(linear & 1), form.num_qubits)
    cliques, z = _cancel_pairs(gf2.vstack([form.cliques, singles]), (linear + 1) >> 1 & 1)
    reduced = form.elimination.reduce(gf2.vstack([gf2.from_bits(z[None]), cliques]))
    cliques, z = _cancel_pairs(reduced[1:], reduced[:1].toarray()[0])

    # Each clique is a sum over its hidden spin h: i^(-t) = sum_h i^h (-1)^(ht) / (1 + i).
    spins = np.flatnonzero((gf2.column_weights(cliques) > 0) | (z > 0))
    edges, num_hidden = gf2.take_columns(cliques, spins), cliques.shape[0]
    total = gauss_sum(
        gf2.vstack(
            [
                gf2.hstack([gf2.zeros(len(spins), len(spins)), gf2.transpose(edges)]),
                gf2.hstack([edges, gf2.zeros(num_hidden, num_hidden)]),
            ]
        ),
        np.concatenate([2 * z[spins], np.ones(num_hidden, np.uint8)]),
    )
    if total is None:
        return None
    return GaussSum(
        total.root_twos - num_hidden + 2 * (form.dimension - len(spins)), total.eighths - num_hidden + 2 * int(phase[0])
    )


def overlap(bra: NormalForm, ket: NormalForm) -> GaussSum | None:
    """<bra|ket> of the normalised states, in integers, or None if they are orthogonal."""
    bra.require_origin()
    ket.require_origin()
    # The conjugate of a clique is the same clique times the Z string on its support.
    conjugation = 2 * gf2.column_weights(bra.cliques).astype(np.uint8)
    product = NormalForm(
        gf2.vstack([bra.checks, ket.checks]),
        np.concatenate([bra.parities, ket.parities]),
        gf2.vstack([bra.cliques, ket.cliques]),
        (ket.linear - bra.linear + conjugation) & 3,
    )
    if product.origin is None or (total := _sum_over_support(product, product.origin)) is None:
        return None
    return GaussSum(total.root_twos - bra.dimension - ket.dimension, total.eighths + ket.eighths - bra.eighths)
