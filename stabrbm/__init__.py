"""Exact, certified restricted Boltzmann machines for stabilizer codes, and their training in a field."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
