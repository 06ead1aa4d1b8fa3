"""The compiled board, search and game loop, behind the `Searcher` class."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
