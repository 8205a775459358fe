"""Sparse matrices over GF(2): SciPy CSR arrays of ones, with sorted 32-bit indices.

An operation goes through packed words when its operands are dense enough for that to be faster. A dense matrix
then keeps its words for the next one, so no matrix may be changed in place.
"""

from stabrbm.algebra.gf2.arithmetic import (
    add,
    column_sums,
    dot,
    even_overlaps,
    intersection,
    matmul,
    overlaps,
    product_terms,
    reach,
    times_words,
    union,
)
from stabrbm.algebra.gf2.arranging import hstack, keep_columns, place_columns, take, take_columns, transpose, vstack
from stabrbm.algebra.gf2.building import (
    canonical,
    from_bits,
    from_entries,
    from_matrix,
    from_places,
    is_dense,
    no_rows,
    odd_part,
    pack,
    pattern,
    units,
    unpack,
    with_data,
    zeros,
)
from stabrbm.algebra.gf2.entries import column_weights, entry_rows, equal, first_entry, row_sums, support, weights
from stabrbm.algebra.gf2.repeats import distinct_rows, first_occurrences, unpaired_rows

__all__ = [
    "add",
    "canonical",
    "column_sums",
    "column_weights",
    "distinct_rows",
    "dot",
    "entry_rows",
    "equal",
    "even_overlaps",
    "first_entry",
    "first_occurrences",
    "from_bits",
    "from_entries",
    "from_matrix",
    "from_places",
    "hstack",
    "intersection",
    "is_dense",
    "keep_columns",
    "matmul",
    "no_rows",
    "odd_part",
    "overlaps",
    "pack",
    "pattern",
    "place_columns",
    "product_terms",
    "reach",
    "row_sums",
    "support",
    "take",
    "take_columns",
    "times_words",
    "transpose",
    "union",
    "units",
    "unpack",
    "unpaired_rows",
    "vstack",
    "weights",
    "with_data",
    "zeros",
]
