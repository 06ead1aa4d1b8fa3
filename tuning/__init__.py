"""Learn evaluation weights for Connect-K games, measure them, and take them to tournaments.

The names in `__init__.pyi`, with those of `ck_engine`, are the whole public API. They load on
first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
