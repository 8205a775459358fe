"""Pauli strings in every form, against Stim's own arithmetic."""

import numpy as np
import stim
from hypothesis import given, settings

from stabrbm.algebra.pauli_text import parse
from tests.random_codes import seeds


def spelled(rng, size):
    """A product whose factors may share qubits, in one of the three forms, and its value."""
    sign = rng.choice(["", "+", "-", "i", "-i"])
    factors = [f"{rng.choice(list('IXYZxyz'))}{rng.integers(size)}" for _ in range(rng.integers(1, 9))]
    product = stim.PauliString(sign + "_" * size)
    for factor in factors:
        product *= stim.PauliString(factor.upper())
    sparse = sign + rng.choice(["*", " * ", " ", "\u00a0", ""]).join(factors)
    return [product, f" {product}\n", sparse, sparse][rng.integers(4)], product


@settings(max_examples=60)
@given(seeds)
def test_mixed_forms_agree_with_stim(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.choice([1, 3, 70]))
    rows = [spelled(rng, size) for _ in range(rng.integers(6))]
    x, z, turns = parse([written for written, _ in rows], size)
    found = [
        stim.PauliString.from_numpy(xs=xs, zs=zs, sign=1j ** int(power))
        for xs, zs, power in zip(x.toarray() > 0, z.toarray() > 0, turns, strict=True)
    ]
    assert found == [product for _, product in rows]
