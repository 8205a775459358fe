"""The built-in code families and models, written on the public API alone."""
