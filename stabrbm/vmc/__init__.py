"""Variational Monte Carlo: ansatz, moves, kernels, stochastic reconfiguration, observables and sweeps."""
