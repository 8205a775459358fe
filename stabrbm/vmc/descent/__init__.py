"""Steps of stochastic reconfiguration, and the race between starts."""
