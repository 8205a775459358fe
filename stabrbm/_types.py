"""Short names for the types that every folder passes around."""

import os
from typing import Any, TypeAlias

from numpy.typing import NDArray
from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Csr: TypeAlias = csr_array
Pattern: TypeAlias = tuple[Array, Array]  # a CSR matrix as kernels take it: `indptr` and `indices`
FilePath: TypeAlias = str | os.PathLike[str]
