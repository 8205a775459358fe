"""Amplitudes of a network: in integers for its part on the grid, in floating point for the rest."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stabrbm._jit import kernel
from stabrbm._limits import require_memory
from stabrbm._types import Array
from stabrbm.algebra import gf2, packed
from stabrbm.errors import StabrbmError, TooLargeError
from stabrbm.rbm.normal_form import NormalForm
from stabrbm.rbm.split import Split
from stabrbm.rbm.weights import STEP

MAX_VECTOR_QUBITS = 30

_WORTH_SHARING = 2**24  # bytes
_CHUNK = 2**22  # spins or neurons at a time


def log_2cosh(theta: Array) -> Array:
    """log(2 cosh(theta)), up to whole turns, without overflow."""
    theta = np.where(theta.real < 0, -theta, theta)
    with np.errstate(divide="ignore"):
        return np.asarray(theta + np.log(1 + np.exp(-2 * theta)))


@kernel
def _pack_bytes(eights: Array, packed_bytes: Array) -> bool:
    """For int8 spins, eight to a word. One product gathers their eight sign bits."""
    wrong, ones = np.uint64(0), np.uint64(0x0101010101010101)
    for row in range(len(eights)):
        for k in range(eights.shape[1]):
            down = eights[row, k] >> np.uint64(7) & ones
            wrong |= eights[row, k] ^ (down * np.uint64(0xFF) | ones)
            packed_bytes[row, k] = down * np.uint64(0x0102040810204080) >> np.uint64(56)
    return bool(wrong == 0)


@kernel
def _pack_wide(spins: Array, up: np.uint64, down: np.uint64, words: Array) -> bool:
    """For the raw bits of spins of eight bytes, which are `up` for +1 and `down` for -1."""
    wrong = np.uint64(0)
    for row in range(len(spins)):
        for k in range(words.shape[1]):
            word = np.uint64(0)
            for bit in range(np.uint64(min(64, spins.shape[1] - 64 * k))):
                spin = spins[row, np.uint64(64 * k) + bit]
                word |= spin >> np.uint64(63) << np.uint64(bit)
                wrong |= spin ^ (down if spin >> np.uint64(63) else up)
            words[row, k] = word
    return bool(wrong == 0)


def _pack(spins: Array, words: Array) -> bool:
    """Fill `words`, and tell whether every spin is +1 or -1."""
    if spins.dtype != np.int8:
        wide = np.int64 if spins.dtype.kind == "i" else np.float64
        up, down = np.array([1, -1], wide).view(np.uint64)
        return _pack_wide(np.ascontiguousarray(spins, wide).view(np.uint64), up, down, words)
    if spins.shape[1] % 8:
        spins = np.pad(spins, [(0, 0), (0, -spins.shape[1] % 8)], constant_values=1)
    return _pack_bytes(np.ascontiguousarray(spins).view(np.uint64), words.view(np.uint8))


def pack_spins(spins: Any, num_qubits: int) -> tuple[Array, tuple[int, ...]]:
    """Check a user's spins, and give them as packed bits with the shape of their batch."""
    try:
        spins = np.asarray(spins)
    except ValueError:
        raise StabrbmError("the spins have ragged rows") from None
    if spins.shape[-1:] != (num_qubits,):
        raise StabrbmError(f"spins must have the shape (..., {num_qubits}), not {spins.shape}")
    if spins.dtype.kind not in "iufb":
        raise StabrbmError(f"spins must be the numbers +1 and -1, not {spins.dtype} values")
    rows = spins.reshape(-1, num_qubits)
    words = packed.zeros(len(rows), num_qubits)
    chunks = list(_chunks(len(rows), 4 * num_qubits))
    if rows.nbytes < _WORTH_SHARING:
        valid = all(_pack(rows[chunk], words[chunk]) for chunk in chunks)
    else:  # reading the memory is the whole cost, and one core cannot read at full speed
        with ThreadPoolExecutor(2) as pool:
            valid = all(pool.map(lambda chunk: _pack(rows[chunk], words[chunk]), chunks))
    if not valid or spins.dtype == bool:
        found = "booleans" if spins.dtype == bool else f"{rows[np.abs(rows) != 1][0]:g}"
        raise StabrbmError(f"spins must be +1 or -1, not {found}; for 0/1 bits x, pass 1 - 2 * x as signed integers")
    return words, spins.shape[:-1]


def _chunks(count: int, width: int) -> Iterator[slice]:
    size = 64 * max(1, _CHUNK // (64 * width))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def _exact_part(form: NormalForm, words: Array) -> Array:
    lanes = packed.transpose(words, form.num_qubits)
    misses = gf2.times_words(form.checks, lanes)
    misses[form.parities == 1] ^= ~np.uint64(0)
    is_zero = packed.to_bits(np.bitwise_or.reduce(misses, axis=0, keepdims=True), len(words))[0]

    def count(rows: Array) -> Array:
        return np.asarray(np.einsum("ij->i", np.bitwise_count(rows)))  # wraps mod 256, and only mod 4 matters

    odd, twos = packed.from_bits(np.array([form.linear & 1, form.linear & 2]))
    turns = count(words & odd) + 2 * count(words & twos)
    if form.cliques.nnz:
        turns -= count(packed.transpose(gf2.times_words(form.cliques, lanes), len(words)))
    levels = form.root_twos * math.log(2) / 2 + ((form.eighths + 2 * np.arange(4) + 3) % 8 - 3) * STEP
    return np.asarray(np.append(levels, -np.inf)[np.where(is_zero, 4, turns & 3)])


def log_amplitudes(split: Split, words: Array) -> Array:
    """log psi for each row of packed bits. Its real part is exactly -inf where a neuron on the grid vanishes."""
    form, rest = split.form, split.rest
    result = np.empty(len(words), complex)
    for chunk in _chunks(len(words), form.num_qubits + form.checks.shape[0] + form.cliques.shape[0]):
        result[chunk] = _exact_part(form, words[chunk]) + rest.constant
    if not split.is_exact:
        filled = rest.couplings.nnz > math.prod(rest.couplings.shape) // 16
        couplings = rest.couplings.toarray() if filled else rest.couplings
        for chunk in _chunks(len(words), 8 * (form.num_qubits + len(rest.hidden))):
            spins = 1.0 - 2.0 * packed.to_bits(words[chunk], form.num_qubits)
            result[chunk] += spins @ rest.visible + log_2cosh(spins @ couplings.T + rest.hidden).sum(axis=1)
    result[result.real == -np.inf] = -np.inf
    return result


def require_vector(num_qubits: int) -> None:
    if num_qubits > MAX_VECTOR_QUBITS:
        raise TooLargeError(
            f"a state vector of {num_qubits:,} qubits is too large for memory: the limit is {MAX_VECTOR_QUBITS} qubits"
        )
    require_memory(48 * 2**num_qubits, f"a state vector of {num_qubits} qubits")


def normalised(logs: Array) -> tuple[Array, float]:
    """Turn log amplitudes, in place, into a unit vector. Also gives the log of the norm that they had."""
    peak = logs.real.max()
    if peak == -np.inf:
        raise StabrbmError("the network is zero on every configuration, so it is no state")
    logs -= peak
    vector = np.exp(logs, out=logs)
    norm = np.linalg.norm(vector)
    vector /= norm
    return vector, float(peak + np.log(norm))


def state_vector(split: Split) -> tuple[Array, float]:
    """The normalised amplitudes, qubit 0 the lowest bit of the index, and the log of the network's norm."""
    require_vector(split.form.num_qubits)
    return normalised(log_amplitudes(split, np.arange(2**split.form.num_qubits, dtype=np.uint64)[:, None]))
