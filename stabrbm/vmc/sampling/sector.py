"""The configurations that an ansatz allows: random ones to start chains from, or all of them for exact sums."""

import numpy as np

from stabrbm._limits import require_memory
from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination, outside_span
from stabrbm.codes.code import StabilizerCode
from stabrbm.errors import TooLargeError
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.rbm.normal_form import NormalForm
from stabrbm.vmc.engine.tables import LANES

MAX_DIMENSION = 24
_LONGEST_PERIOD = 6
_MAX_QUBITS = 63  # a configuration is listed as one integer


def completed(rows: Csr, wanted: Csr) -> Csr:
    """`rows`, and those of `wanted` that they do not span."""
    return gf2.vstack([rows, gf2.take(wanted, outside_span(rows, wanted))])


def free_moves(form: NormalForm, code: StabilizerCode | None) -> Csr:
    """Flips that reach all of an exact state's support: those of the code's generators and logicals, if they do."""
    known = gf2.zeros(0, form.num_qubits)
    if code is not None:
        known = gf2.distinct_rows(gf2.vstack([code.stabilizers.x, code.logical_x.x, code.logical_z.x]))
    return completed(
        gf2.take(known, gf2.weights(gf2.matmul(known, gf2.transpose(form.checks))) == 0), form.elimination.kernel()
    )


def scatter(origin: Array, moves: Csr, count: int, rng: np.random.Generator) -> Array:
    """Spins (count, N), uniform over all that `moves` reach from the bits `origin`."""
    return _moved(origin, moves, rng.integers(0, 2, (moves.shape[0], count), np.uint8))


def patterns(ansatz: Ansatz) -> Array:
    """Periodic configurations, the plainest first: those where the lightest moves are taken in a repeating pattern."""
    sizes = gf2.weights(ansatz.moves)
    lightest = gf2.take(ansatz.moves, sizes == sizes.min(initial=ansatz.num_qubits))
    places = np.arange(lightest.shape[0])
    taken = [bits >> places % period & 1 for period in range(1, _LONGEST_PERIOD + 1) for bits in range(2**period)]
    spins = _moved(Elimination(ansatz.constraints).fit(ansatz.parities), lightest, np.transpose(taken))
    distinct: Array = spins[np.sort(np.unique(spins, axis=0, return_index=True)[1])]
    return np.resize(distinct, (max(len(distinct), LANES), ansatz.num_qubits))


def _moved(origin: Array, moves: Csr, taken: Array) -> Array:
    spins: Array = 1 - 2 * (gf2.dot(moves.T, taken).T ^ origin).astype(np.int8)
    return spins


def probes(origin: Array, moves: Csr) -> Array:
    """Fixed random configurations on which to judge signs. A product of spins hides with probability 2**-127."""
    return scatter(origin, moves, 128, np.random.default_rng(0))


def dimension(ansatz: Ansatz) -> int:
    """log2 of the number of configurations."""
    return ansatz.num_qubits - Elimination(ansatz.constraints).rank


def can_list(ansatz: Ansatz, most: int) -> bool:
    """Whether all configurations can be listed, and are no more than `most`."""
    return ansatz.num_qubits <= _MAX_QUBITS and 2 ** dimension(ansatz) <= min(most, 2**MAX_DIMENSION)


def configurations(ansatz: Ansatz, permutations: Array) -> tuple[Array, Array]:
    """One configuration of spins from each orbit of a group of `permutations`, and the orbits' sizes."""
    if not can_list(ansatz, 2**MAX_DIMENSION):
        raise TooLargeError(
            f"2^{dimension(ansatz)} configurations of {ansatz.num_qubits} qubits are too many to sum exactly: "
            f"the limit is 2^{MAX_DIMENSION}, of {_MAX_QUBITS} qubits"
        )
    require_memory(40 * 2 ** dimension(ansatz), "the list of all configurations")
    solver = Elimination(ansatz.constraints)
    generators = np.vstack([solver.fit(ansatz.parities), solver.kernel().toarray()]).astype(np.int64)
    least = None
    for permutation in permutations:
        origin, *basis = generators @ (1 << permutation.astype(np.int64))
        images = np.array([origin])
        for flip in basis:
            images = np.concatenate([images, images ^ flip])
        least = images if least is None else np.minimum(least, images)
    assert least is not None
    words, sizes = np.unique(least, return_counts=True)
    bits = np.unpackbits(words.astype("<u8")[:, None].view(np.uint8), 1, ansatz.num_qubits, "little")
    return 1 - 2 * bits.astype(np.int8), sizes
