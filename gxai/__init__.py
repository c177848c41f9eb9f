"""Explain models of gene expression.

The names in `dir(gxai)` are the public interface. So is `gxai.plot`. Every other submodule is private, and may change.
"""

import lazy_loader

from gxai.core.version import VERSION as __version__

# __init__.pyi lists the names. Each is imported on first use, so that `gxai --help` does not wait for torch.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["__version__"]
__all__ += [name for name in _names if name != "plot"]
