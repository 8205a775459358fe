"""Size limits, checked before anything large is allocated."""

import psutil

from stabrbm.errors import TooLargeError

MAX_QUBITS = 50_000_000
MAX_ENTRIES = 2**31 - 1  # sparse matrices use 32-bit indices

_ALWAYS_FITS = 2**26


def require_memory(num_bytes: float, job: str) -> None:
    """Refuse `job` if its working memory is more than the machine has free."""
    if num_bytes > _ALWAYS_FITS and num_bytes > (free := psutil.virtual_memory().available):
        needed = f"about {num_bytes / 1e9:,.1f} GB" if num_bytes < 1e18 else "over a billion GB"
        raise TooLargeError(f"{job} is too large: it needs {needed} of memory, and {free / 1e9:.1f} GB is free")


def require_size(num_qubits: int, num_entries: int = 0) -> None:
    """Refuse a code with too many qubits, or too many single-qubit factors in its generators."""
    if num_qubits > MAX_QUBITS:
        raise TooLargeError(f"{num_qubits:,} qubits is too large: the limit is {MAX_QUBITS:,}")
    if num_entries > MAX_ENTRIES:
        raise TooLargeError(f"{num_entries:,} non-zero entries is too large: the limit is {MAX_ENTRIES:,}")
    require_memory(200 * num_qubits + 40 * num_entries, f"a code of {num_qubits:,} qubits")
