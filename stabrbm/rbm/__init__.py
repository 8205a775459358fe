"""The networks: their weights, amplitudes, operators, measurements and saved file."""
