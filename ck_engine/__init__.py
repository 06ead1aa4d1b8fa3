"""An embeddable engine for Connect-K games and 2-Connect-2.

The names in `__init__.pyi` are the whole public API. They load on first use, so importing the
package compiles nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
