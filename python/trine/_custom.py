"""Elementwise functions and GPU kernels that users write."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

from ._core import Array, symbols
from ._dtypes import DType
from ._symbols import Native, Symbol, SymbolLike, require_none, unwrap
from ._typing import DTypeLike, ShapeLike

Combine: TypeAlias = Callable[[Symbol, Symbol], SymbolLike]


def elementwise(definition: Callable[..., Any], /) -> Callable[..., Any]:
    """A decorator that makes a function of symbols into one of arrays and numbers, on any device.

    It takes 1 to 8 arguments, which broadcast, gives an array or a tuple of them, and fuses as any
    op does. The definition is called once for each list of dtypes, so whatever it captures is fixed
    from then on; pass numbers that vary as arguments.
    """
    native = symbols.Elementwise()
    gives_tuple = False

    def record(parameters: list[Native]) -> list[Native]:
        nonlocal gives_tuple
        results = definition(*map(Symbol, parameters))
        gives_tuple = isinstance(results, tuple | list)
        return [unwrap(each) for each in (results if gives_tuple else [results])]

    @functools.wraps(definition)
    def function(*arguments: object, **keywords: object) -> object:
        if keywords:
            bound = inspect.signature(definition).bind(*arguments, **keywords)
            bound.apply_defaults()
            if unplaced := keywords.keys() & bound.kwargs.keys():
                raise TypeError(
                    f"elementwise: {min(unplaced)!r} is only a keyword of the definition, which "
                    "gets its arguments by position"
                )
            arguments = bound.args
        if Symbol in map(type, arguments):
            return definition(*(Symbol(unwrap(each)) for each in arguments))
        results = native.call(record, arguments)
        return results if gives_tuple or len(results) > 1 else results[0]

    return function


def _atomic(name: str, update: str) -> Callable[["KernelArray", SymbolLike, SymbolLike], Symbol]:
    def method(self: "KernelArray", index: SymbolLike, value: SymbolLike, /) -> Symbol:
        return Symbol(getattr(self._native, name)(unwrap(index), unwrap(value)))

    method.__doc__ = f"Makes the element {update} in one step, and returns what it was."
    return method


class KernelArray:
    """An input, an output or shared memory, inside a GPU kernel. trine makes these.

    `a[i]` loads and `a[i] = x` stores, in row-major order. An index that is negative or too large
    changes no memory, and the next read on the device raises IndexError.
    """

    __slots__ = ("_native",)

    def __init__(self, native: Native, /) -> None:
        self._native = native

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        dtype: DType = self._native.dtype()
        return dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return int(self._native.ndim())

    @property
    def size(self) -> Symbol:
        """The number of elements."""
        return Symbol(self._native.size())

    @property
    def shape(self) -> tuple[Symbol, ...]:
        """The length of each axis."""
        return tuple(Symbol(self._native.shape(axis)) for axis in range(self.ndim))

    def __getitem__(self, index: SymbolLike) -> Symbol:
        return Symbol(self._native.load(unwrap(index)))

    def __setitem__(self, index: SymbolLike, value: SymbolLike) -> None:
        self._native.store(unwrap(index), unwrap(value))

    def __iter__(self) -> NoReturn:
        raise TypeError("a kernel's array has no length until it runs; use for_loop(0, a.size)")

    atomic_add = _atomic("atomic_add", "its sum with the value")
    atomic_min = _atomic("atomic_min", "its minimum with the value")
    atomic_max = _atomic("atomic_max", "its maximum with the value")
    atomic_and = _atomic("atomic_and", "itself & value")
    atomic_or = _atomic("atomic_or", "itself | value")
    atomic_xor = _atomic("atomic_xor", "itself ^ value")
    atomic_exchange = _atomic("atomic_exchange", "the value")

    def atomic_compare_exchange(
        self, index: SymbolLike, expected: SymbolLike, value: SymbolLike, /
    ) -> Symbol:
        """Stores the value if the element has the bits of `expected`, and returns what it was."""
        return Symbol(self._native.atomic_compare_exchange(*map(unwrap, (index, expected, value))))


def _on_natives(combine: Combine) -> Callable[[Native, Native], Native]:
    return lambda earlier, later: unwrap(combine(Symbol(earlier), Symbol(later)))


class KernelThread:
    """The thread that runs a GPU kernel, and its group. trine makes these.

    All of a group's threads must reach a barrier, a reduce or a scan together.
    """

    __slots__ = ("_native",)

    def __init__(self, native: Native, /) -> None:
        self._native = native

    @property
    def index(self) -> Symbol:
        """An int32 from 0 to group_size - 1."""
        return Symbol(self._native.index())

    @property
    def group(self) -> Symbol:
        """An int32 from 0 to group_count - 1."""
        return Symbol(self._native.group())

    @property
    def global_index(self) -> Symbol:
        """group * group_size + index."""
        return Symbol(self._native.global_index())

    @property
    def group_size(self) -> int:
        """The threads in each group."""
        return int(self._native.group_size())

    @property
    def group_count(self) -> Symbol:
        """The groups of the call."""
        return Symbol(self._native.group_count())

    def shared(self, size: int, dtype: DTypeLike) -> KernelArray:
        """An array with unspecified contents that the group's threads share."""
        return KernelArray(self._native.shared(size, dtype))

    def barrier(self) -> None:
        """Waits for the group's threads, whose stores are then visible to each other."""
        self._native.barrier()

    def reduce(self, value: SymbolLike, /, combine: Combine = operator.add) -> Symbol:
        """The values of the group's threads, combined by an associative, commutative function."""
        return Symbol(self._native.reduce(unwrap(value), _on_natives(combine)))

    def inclusive_scan(self, value: SymbolLike, /, combine: Combine = operator.add) -> Symbol:
        """The values of the group's threads up to this one, combined by an associative function."""
        return Symbol(self._native.inclusive_scan(unwrap(value), _on_natives(combine)))

    def exclusive_scan(
        self, value: SymbolLike, /, identity: SymbolLike = 0, combine: Combine = operator.add
    ) -> Symbol:
        """As inclusive_scan, without this thread's own value. Thread 0 gets `identity`."""
        operands = unwrap(value), unwrap(identity)
        return Symbol(self._native.exclusive_scan(*operands, _on_natives(combine)))


class KernelOutput:
    """An argument that asks a GPU kernel for a new array.

    KernelOutput(shape, dtype) is unspecified wherever the kernel does not store, and
    KernelOutput(x) starts as a copy of the array x.
    """

    __slots__ = ("_native",)

    def __init__(self, source: Array | ShapeLike, /, dtype: DTypeLike | None = None) -> None:
        if isinstance(source, Array) == (dtype is not None):
            raise TypeError("KernelOutput: takes either an array, or a shape and a dtype")
        make = symbols.Output
        self._native = make.copy_of(source) if dtype is None else make.blank(source, dtype)


def gpu_kernel(group_size: int, /) -> Callable[[Callable[..., object]], Callable[..., Any]]:
    """A decorator that makes a kernel for CUDA and WebGPU, with groups of a power of two threads.

    Call it as kernel(groups, *arguments), to get an array for one KernelOutput among the arguments,
    or a tuple for several. The definition gets a KernelThread, then a KernelArray for each array
    and KernelOutput, and a Symbol for each number. It runs once for each list of dtypes and ranks.
    """
    size = operator.index(group_size)

    def decorate(definition: Callable[..., object]) -> Callable[..., Any]:
        native = symbols.GpuKernel(size)

        def record(thread: Native, parameters: list[Native]) -> None:
            given = [
                KernelArray(each) if isinstance(each, symbols.Array) else Symbol(each)
                for each in parameters
            ]
            require_none("gpu_kernel", definition(KernelThread(thread), *given))

        @functools.wraps(definition)
        def kernel(groups: int, /, *arguments: object) -> object:
            given = tuple(x._native if isinstance(x, KernelOutput) else x for x in arguments)
            results = native.call(record, groups, given)
            return results if len(results) > 1 else results[0]

        return kernel

    return decorate
