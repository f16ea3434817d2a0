"""Functions whose common calls run no Python, which takes longer than recording an op does."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TypeVar, cast

from . import _core
from ._core import ops

_Function = TypeVar("_Function", bound=Callable[..., object])

# Each function's native one, and the parameters that this takes, in order, or one *parameter. They
# are not the decorator's arguments, as mypy could then not type the methods in _core.pyi.
_NATIVE: dict[str, tuple[Callable[..., object], str]] = {
    **{
        name: (getattr(ops, name), parameters)
        for parameters, names in {
            "x axis dtype keepdims": ("sum", "prod", "mean", "logsumexp"),
            "x axis keepdims": ("max", "min", "argmax", "argmin", "any", "all"),
            "x axis correction dtype keepdims": ("var", "std"),
        }.items()
        for name in names
    },
    "asarray": (ops.itself_if_array, "obj"),
    "astype": (ops.astype_if_other, "x dtype"),
    "clip": (ops.clip, "x min max"),
    "eval": (_core.eval, "arrays"),
    "matmul": (ops.matmul, "x1 x2"),
    "permute_dims": (ops.permute_dims, "x axes"),
    "reshape": (ops.reshape, "x shape"),
    "synchronize": (_core.synchronize, "device"),
}


def _describe(parameter: inspect.Parameter, position: int) -> tuple[object, ...]:
    keyword = None if parameter.kind is parameter.POSITIONAL_ONLY else sys.intern(parameter.name)
    default = () if parameter.default is parameter.empty else (parameter.default,)
    return -1 if parameter.kind is parameter.KEYWORD_ONLY else position, keyword, *default


def shortcut(function: _Function) -> _Function:
    """Sends each call that gives only the parameters in _NATIVE to the native function.

    The body runs for other calls, and if the native function returns NotImplemented.
    """
    native, names = _NATIVE[function.__name__]
    known = inspect.signature(function).parameters
    wanted = [known[name] for name in names.split()]
    described = tuple(_describe(each, list(known).index(each.name)) for each in wanted)
    is_variadic = wanted[0].kind is inspect.Parameter.VAR_POSITIONAL
    quick = _core.Shortcut(function, native, None if is_variadic else described)
    return cast(_Function, functools.update_wrapper(quick, function))
