"""The methods that find exact weights. They know no code by name."""
