"""From a Hamiltonian to the networks that start the descent."""
