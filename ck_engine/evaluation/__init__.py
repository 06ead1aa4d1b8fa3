"""Feature families, weights and their file. Pure NumPy: nothing here is compiled."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
