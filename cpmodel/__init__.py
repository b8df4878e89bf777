"""The most bishops that fit on a board, none attacking another (BOJ 1799).

The public names are listed in __init__.pyi; every module is private. Each name is imported on
first use, so that nobody waits for OR-Tools, pandas or matplotlib without needing them.
"""

import lazy_loader

__version__ = "0.6.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
