"""Functions whose common calls run no Python, which takes longer than recording an op does."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TypeVar, cast

from ._core import Shortcut

_Function = TypeVar("_Function", bound=Callable[..., object])


def _describe(parameter: inspect.Parameter, position: int) -> tuple[object, ...]:
    keyword = None if parameter.kind is parameter.POSITIONAL_ONLY else sys.intern(parameter.name)
    default = () if parameter.default is parameter.empty else (parameter.default,)
    return -1 if parameter.kind is parameter.KEYWORD_ONLY else position, keyword, *default


def shortcut(native: Callable[..., object], names: str) -> Callable[[_Function], _Function]:
    """Sends each call that gives only the named parameters to `native`, which takes them in order.

    The function's body runs for other calls, and if `native` returns NotImplemented. `names` may
    also be just that of a *parameter.
    """

    def decorate(function: _Function) -> _Function:
        known = inspect.signature(function).parameters
        wanted = [known[name] for name in names.split()]
        described = tuple(_describe(each, list(known).index(each.name)) for each in wanted)
        is_variadic = wanted[0].kind is inspect.Parameter.VAR_POSITIONAL
        quick = Shortcut(function, native, None if is_variadic else described)
        return cast(_Function, functools.update_wrapper(quick, function))

    return decorate
