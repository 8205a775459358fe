"""Hypergraph products of two classical codes."""

from typing import Annotated, Any

from scipy import sparse

from stabrbm import CodeFamily, StabilizerCode, hookimpl, require_size
from stabrbm_plugins._matrices import binary_matrix, read_matrix

HAMMING = ((0, 0, 0, 1, 1, 1, 1), (0, 1, 1, 0, 0, 1, 1), (1, 0, 1, 0, 1, 0, 1))


def build(
    h1: Annotated[Any, "a classical check matrix, as 110,011; by default Hamming's [7,4]", read_matrix] = None,
    h2: Annotated[Any, "a second one; by default the first again", read_matrix] = None,
) -> StabilizerCode:
    """The hypergraph product of two classical codes, by default [[58,16,3]].

    Its checks are HX = [H1 x I | I x H2^T] and HZ = [I x H2 | H1^T x I], with x the Kronecker product.
    """
    first = binary_matrix(HAMMING if h1 is None else h1, "h1")
    second = first if h2 is None else binary_matrix(h2, "h2")
    (r1, n1), (r2, n2) = first.shape, second.shape
    require_size(n1 * n2 + r1 * r2, first.nnz * (n2 + r2) + second.nnz * (n1 + r1))
    hx = sparse.hstack([_product(first, n2), _product(r1, second.T)])
    hz = sparse.hstack([_product(n1, second), _product(first.T, r2)])
    return StabilizerCode.from_css(hx, hz)


def _product(*factors: Any) -> Any:
    """The Kronecker product, where a number stands for the identity of that size."""
    left, right = (sparse.eye_array(each, dtype="u1") if isinstance(each, int) else each for each in factors)
    return sparse.kron(left, right, format="csr")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "hypergraph-product",
            build,
            source="Tillich and Zemor, arXiv:0903.0566",
            examples=[{}, {"h1": "110,011", "h2": "11"}],
        )
    ]
