"""gpucore within PyTorch: a switch for programs that call PyTorch's own sorts, and the operators of traced programs."""

import torch

from ._switch import disable, enable, report

# An exported program needs the operators to be defined. With an older PyTorch, `enable` must still be able to say so.
if torch.__version__ >= "2.7":
    from . import _operators as _operators

__all__ = ["disable", "enable", "report"]
