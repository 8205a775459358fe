import numpy as np
import pytest
import stim
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stabrbm import PauliTable, StabrbmError
from stabrbm.algebra import elimination, gf2, packed
from stabrbm.algebra.elimination import Elimination
from tests.random_codes import groups, seeds

sizes = st.sampled_from([0, 1, 5, 64, 70, 300])
densities = st.sampled_from([0.004, 0.015, 0.1, 0.5])


def plain_rank(bits):
    basis = []
    for row in bits:
        value = int("0" + "".join(map(str, row)), 2)
        for known in basis:
            value = min(value, value ^ known)
        basis += [value] * (value > 0)
    return len(basis)


def random_bits(rng, shape, density):
    return (rng.random(shape) < density).astype(np.int64)


@given(seeds, sizes, sizes, sizes, densities)
def test_operations_agree_with_numpy(seed, rows, inner, columns, density):
    rng = np.random.default_rng(seed)
    a, b, c = (random_bits(rng, shape, density) for shape in [(rows, inner), (inner, columns), (rows, inner)])
    sparse_a, sparse_b, sparse_c = map(gf2.from_bits, (a, b, c))
    assert gf2.equal(gf2.matmul(sparse_a, sparse_b), gf2.from_bits(a @ b % 2))
    assert gf2.equal(gf2.add(sparse_a, sparse_c), gf2.from_bits(a ^ c))
    assert np.array_equal(gf2.transpose(sparse_a).toarray(), a.T)
    assert np.array_equal(gf2.overlaps(sparse_a, sparse_c), (a & c).sum(axis=1))
    assert gf2.equal(gf2.reach(sparse_a, sparse_b), gf2.from_bits(a @ b > 0))
    assert gf2.equal(gf2.union(sparse_a, sparse_c), gf2.from_bits(a | c))
    weights = rng.integers(8, size=rows)
    assert np.array_equal(gf2.column_sums(sparse_a, weights, modulus=4), weights @ a % 4)
    assert gf2.first_occurrences(sparse_a).tolist() == [a.tolist().index(row) for row in a.tolist()]


@given(seeds, sizes, sizes, densities)
def test_arranging_agrees_with_numpy(seed, rows, columns, density):
    rng = np.random.default_rng(seed)
    a, b = random_bits(rng, (2, rows, columns), density)
    sparse_a, sparse_b, kept = gf2.from_bits(a), gf2.from_bits(b), rng.random(columns) < 0.5
    some_rows, some_columns = rng.permutation(np.repeat(np.arange(rows), 2))[:rows], rng.permutation(columns)[::2]
    places = np.hstack([np.nonzero(a), np.nonzero(b)])
    places = places[:, rng.permutation(places.shape[1])]
    for found, expected in [
        (gf2.take(sparse_a, some_rows), a[some_rows]),
        (gf2.take(sparse_a, a.any(axis=1)), a[a.any(axis=1)]),
        (gf2.take_columns(sparse_a, some_columns), a[:, some_columns]),
        (gf2.keep_columns(sparse_a, kept), a * kept),
        (gf2.vstack([sparse_a, sparse_b, sparse_a]), np.vstack([a, b, a])),
        (gf2.hstack([sparse_a, sparse_b, sparse_a]), np.hstack([a, b, a])),
        (gf2.from_entries(*places, a.shape), a ^ b),
        (gf2.from_places(*places, a.shape), a | b),
        (gf2.odd_part(sparse.csr_array(a + 3 * b)), a ^ b),
    ]:
        found.check_format(full_check=True)  # SciPy takes it as one of its own
        assert found.shape == expected.shape and gf2.equal(found, sparse.csr_array(expected))
        assert np.array_equal((found + found).toarray(), 2 * expected)


@pytest.mark.parametrize("index", [-1, 2])
def test_no_index_outside_a_matrix_reaches_a_kernel(index):
    inside, outside = np.array([0]), np.array([index])
    for call in (
        lambda: gf2.take(gf2.zeros(2, 2), outside),
        lambda: gf2.from_entries(inside, outside, (2, 2)),
        lambda: gf2.from_entries(outside, inside, (2, 2)),
    ):
        with pytest.raises(IndexError):
            call()


@given(seeds, sizes, sizes.filter(bool), densities)
def test_elimination_agrees_with_a_plain_one(seed, rows, columns, density):
    rng = np.random.default_rng(seed)
    bits = random_bits(rng, (rows, columns), density)
    bits = np.vstack([bits, random_bits(rng, (9, rows), density) @ bits % 2])
    matrix, rank = gf2.from_bits(bits), plain_rank(bits)
    reduced = Elimination(matrix)
    assert reduced.rank == rank == plain_rank(bits[reduced.basis_rows])

    kernel = reduced.kernel().toarray().astype(int)
    assert plain_rank(kernel) == columns - rank
    assert not (bits @ kernel.T % 2).any()

    for target in (bits @ rng.integers(2, size=columns) % 2, rng.integers(2, size=len(bits))):
        solution = elimination.solve(matrix, target)
        assert (solution is not None) == (plain_rank(np.column_stack([bits, target])) == rank)
        assert solution is None or np.array_equal(bits @ solution % 2, target)
        assert (solution is not None) == np.array_equal(bits @ reduced.fit(target) % 2, target)

    probes = np.vstack([random_bits(rng, (70, len(bits)), 0.2) @ bits % 2, random_bits(rng, (5, columns), 0.1)])
    outside = elimination.outside_span(matrix, gf2.from_bits(probes))
    assert np.array_equal(outside, (probes @ kernel.T % 2).any(axis=1))


@given(seeds, sizes.filter(bool), sizes.filter(bool), densities, st.sampled_from([1e-9, 20]))
def test_sparse_substitution_solves_what_packed_words_do(seed, rows, columns, density, bits_per_addition):
    rng = np.random.default_rng(seed)
    bits, unknowns = random_bits(rng, (rows, columns), density), random_bits(rng, (70, columns), 0.05)
    reduced, targets = Elimination(gf2.from_bits(bits)), unknowns @ bits.T % 2
    jobs = [{"targets": gf2.from_bits(targets)}, {"free": gf2.from_bits(unknowns)}]
    by_words = [reduced.solutions(**job) for job in jobs]
    with pytest.MonkeyPatch.context() as patch:  # small systems never go the sparse way, and a tight budget gives up
        patch.setattr(elimination, "_FEWEST_ADDITIONS", 0)
        patch.setattr(elimination, "_BITS_PER_ADDITION", bits_per_addition)
        solved, completed = (reduced.solutions(**job) for job in jobs)
    assert gf2.equal(solved, by_words[0]) and gf2.equal(completed, by_words[1])
    assert np.array_equal(solved.toarray() @ bits.T % 2, targets)
    assert not (completed.toarray() @ bits.T % 2).any()


def test_a_product_made_in_strips_agrees_with_scipy(monkeypatch):
    monkeypatch.setattr(gf2.arithmetic, "_STRIP_BITS", 0)
    rng = np.random.default_rng(0)
    left, right = (sparse.csr_array(random_bits(rng, *each)) for each in [((300, 400), 0.5), ((400, 9000), 0.02)])
    assert gf2.equal(gf2.matmul(gf2.odd_part(left), gf2.odd_part(right)), gf2.from_bits((left @ right).toarray() % 2))


@given(seeds, sizes, densities)
def test_peeling_reproduces_a_symmetric_matrix(seed, size, density):
    upper = np.triu(random_bits(np.random.default_rng(seed), (size, size), density), 1)
    words = packed.from_bits(upper + upper.T)
    packed.peel_symmetric(words)
    cliques = packed.to_bits(words, size).astype(int)
    assert np.array_equal(np.triu(cliques.T @ cliques % 2, 1), upper)


@given(groups())
def test_tables_round_trip_through_stim_and_text(generators):
    table = PauliTable.from_paulis(generators)
    assert table.to_stim() == generators
    mixed = [table.text(row) if row % 2 else str(generator) for row, generator in enumerate(generators)]
    assert PauliTable.from_paulis(mixed, table.num_qubits) == table


@given(groups(), seeds)
def test_products_agree_with_stim(generators, seed):
    chosen = np.random.default_rng(seed).integers(2, size=len(generators))
    expected = stim.PauliString(len(generators[0]))
    for row in np.flatnonzero(chosen):
        expected *= generators[row]
    assert PauliTable.from_paulis(generators).products(gf2.from_bits(chosen[None])).to_stim() == [expected]


def test_a_users_matrix_may_be_unsorted_and_hold_zeros():
    untidy = sparse.csr_array((np.array([1, 1, 0], np.uint8), [2, 0, 1], [0, 3]), shape=(1, 3))
    singles = PauliTable.from_paulis(["X__", "_X_", "__X"])
    assert singles.products(untidy).text() == "X0*X2"
    assert (PauliTable.x_type(untidy) * singles[0]).text() == "X2"
    with pytest.raises(StabrbmError, match="3 columns, but the table has 2 rows"):
        singles[:2].products(untidy)


@pytest.mark.parametrize("text", ["X0*Z0*X1*Z1", "-X2*Y0*X2", "iX1*Z1", "+x_zY"])
def test_text_means_what_it_means_to_stim(text):
    assert PauliTable.from_paulis(text).to_stim() == [stim.PauliString(text)]


@pytest.mark.parametrize("text", ["XQ", "X0*", "", "X-1", "0X", "X0**Z1"])
def test_malformed_text_is_refused(text):
    with pytest.raises(StabrbmError, match="is not a Pauli string"):
        PauliTable.from_paulis([text])
