"""Exact, certified restricted Boltzmann machines for stabilizer codes."""
