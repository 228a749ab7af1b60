"""Which way of adjusting a poll should I trust? Score estimators on real elections and on urns."""

import lazy_loader

# The exports are in __init__.pyi. Each is imported on first use, so that `--help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
