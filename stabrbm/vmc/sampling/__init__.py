"""Averages over configurations: by Markov chains or by exact sums, with their errors."""
