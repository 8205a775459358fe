"""Linear algebra over GF(2), and tables of Pauli strings."""
