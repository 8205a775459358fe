"""Stabilizer codes, their lattices and logical operators, and Hamiltonians."""
