"""Rows for making arrays, views, elementwise functions, reductions and the runtime."""

import operator
import tempfile
from pathlib import Path

import numpy as np
import trine as tr

from .rows import CUBE, DTYPE, GAPPY, MASK, POSITIVE, V, X, Y, each, pattern, row, scipy


def same(x):
    return x


def through_bytes(xp):
    return lambda x: xp.frombuffer(x.tobytes(), x.dtype)


def in_bytes(x, shape, strides):
    return tr.as_strided(x, shape, [stride * x.itemsize for stride in strides])


def strided_view(x, shape, strides):
    return x.ravel()[np.tensordot(strides, np.indices(shape), 1)]


ARRANGING = [
    *each("zeros ones", (2, 3), DTYPE),
    row("empty", (2, 3), DTYPE, then=np.zeros_like, like=np.zeros),
    row("full", (2, 3), 3, DTYPE),
    *each("zeros_like ones_like copy", X),
    row("empty_like", X, then=np.zeros_like, like=np.zeros_like),
    row("full_like", X, 3),
    row("arange", 1, 8, 2, dtype=DTYPE),
    row("linspace", 0, 3, 7, dtype=DTYPE),
    row("eye", 2, 3, 1, dtype=DTYPE),
    row("identity", 3, dtype=DTYPE, cpp="eye"),
    *each("array asarray", [[1, 0], [3, 2]], DTYPE, cpp="array"),
    row("frombuffer", X, by=through_bytes(tr), like=through_bytes(np), cpp="from_bytes"),
    row("astype", X, "complex64", note="from"),
    row("astype", np.array([0, 1.5, 3], np.float32), DTYPE, note="to"),
    row("to_device", X, by=lambda x: tr.to_device(x, "cpu").to_device(x.device), like=same,
        cpp="Tensor.to"),
    row("Array.item", X[1, 2], like=np.ndarray.item, cpp="Tensor.item"),
    row("Array.tolist", X, like=np.ndarray.tolist, cpp="Tensor.to_vector"),
    row("reshape", CUBE, (-1, 2)),
    *each("ravel permute_dims matrix_transpose flip", CUBE),
    row("ascontiguousarray", CUBE, cpp="contiguous"),
    *each("atleast_1d atleast_2d", V, cpp="reshape"),
    row("squeeze", pattern(3, 1, 2)),
    row("expand_dims", X, -1),
    row("swapaxes", CUBE, 0, 2),
    row("moveaxis", CUBE, 0, -1),
    row("broadcast_to", X[0], (2, 4)),
    row("broadcast_arrays", X, X[:, :1]),
    row("as_strided", X, (2, 3), (5, 2), by=in_bytes, like=strided_view),
    row("shares_memory", X, by=lambda x: [tr.shares_memory(x, y) for y in (x.T, x.copy())],
        like=lambda x: [x.size > 0, False]),
]  # fmt: skip


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu_by_tanh(x, approximate):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


ELEMENTWISE = [
    *each("positive negative abs sign sqrt square cbrt exp exp2 expm1 log log2 log10 log1p", X),
    *each("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", X),
    *each("floor ceil round trunc conj real imag angle logical_not bitwise_invert", X),
    *each("isnan isinf isfinite signbit", GAPPY),
    row("rint", X, cpp="round"),
    row("reciprocal", POSITIVE),
    row("rsqrt", X, like=lambda x: 1 / np.sqrt(x)),
    row("make_complex", X, Y, like=lambda a, b: a + 1j * b),
    *each("add subtract multiply maximum minimum atan2 hypot logaddexp copysign", X, Y),
    *each("divide floor_divide remainder pow bitwise_left_shift bitwise_right_shift", X, POSITIVE),
    *each("equal not_equal less less_equal greater greater_equal", X, Y),
    row("nextafter", POSITIVE, Y, by=lambda a, b: (c := tr.nextafter(a, b), c > a, c < a),
        like=lambda a, b: (a, b > a, b < a)),
    *each("logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor", X, Y),
    row("fma", X, Y, POSITIVE, like=lambda a, b, c: 1 * a * b + c),
    row("where", Y, X, POSITIVE),
    row("clip", X, Y, POSITIVE),
    row("masked_fill", X, MASK, 1, like=lambda x, mask, value: np.where(mask, value, x)),
    row("relu", X, like=lambda x: np.maximum(x, 0)),
    row("leaky_relu", X, 1.5, like=lambda x, slope: np.where(x > 0, x, slope * x)),
    row("elu", X, 0.5, like=lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x))),
    row("sigmoid", X, like=logistic),
    row("silu", X, like=lambda x: x * logistic(x)),
    row("gelu", X, like=lambda x: x * scipy("special.ndtr")(x), note="erf"),
    row("gelu", X, approximate="tanh", like=gelu_by_tanh, note="tanh"),
    row("softplus", X, like=lambda x: np.log1p(np.exp(x))),
]  # fmt: skip

REDUCING = [
    *each("sum prod mean max min any all argmax argmin var std count_nonzero", X, axis=-1),
    row("logsumexp", X, axis=-1, like=scipy("special.logsumexp")),
    *each("nansum nanmean nanmax nanmin", GAPPY, axis=-1),
    *each("cumulative_sum cumulative_prod", X, axis=-1),
    row("cumsum", X, cpp="cumulative_sum"),
    row("cumprod", X, axis=0, cpp="cumulative_prod"),
]


def through_file(name, save, load):
    def there_and_back(x):
        with tempfile.TemporaryDirectory() as folder:
            save(Path(folder, name), x)
            return load(Path(folder, name), x.dtype)

    return there_and_back


def file_row(
    name, ending, save=tr.save, load=lambda path, dtype: tr.load(path, dtype=dtype), **more
):
    return row(name, X, by=through_file(f"x.{ending}", save, load), like=same, note=ending, **more)


def archive_row(name, ending, save=lambda path, x: tr.save_archive(path, {"x": x}), **more):
    return file_row(name, ending, save, lambda path, _: tr.load_archive(path)["x"], **more)


def replayed(x, y):
    function = tr.capture(lambda a, b: tr.where(a, a, b))
    function(y, x)
    return function(x, y)


def collective(name):
    """Of a world of one. tests/internal/ranks has several ranks."""

    def call(x):
        return getattr(tr.distributed.world(), name)(x)

    return row(f"distributed.Communicator.{name}", V, by=call, like=np.atleast_1d
               if name == "all_gather" else same)  # fmt: skip


RUNTIME = [
    *(file_row("save", ending) for ending in ("npy", "csv", "mtx")),
    file_row("load_table", "tsv", load=lambda path, dtype: tr.load_table(path, dtype=dtype).values),
    *(archive_row("save_archive", ending) for ending in ("npz", "safetensors")),
    archive_row("savez", "npz", lambda path, x: tr.savez(path, x=x), cpp="save_archive"),
    archive_row("savez_compressed", "npz", lambda path, x: tr.savez_compressed(path, x=x),
                cpp="save_archive"),
    row("from_dlpack", X, by=lambda x: tr.from_dlpack(x.to_device("cpu"), device=x.device),
        like=same),
    row("read_async", X, by=lambda x: tr.read_async(x).get().to_device(x.device), like=same),
    row("capture", X, Y, by=replayed, like=lambda a, b: np.where(a, a, b)),
    row("custom.elementwise", X, Y, by=tr.custom.elementwise(operator.mul), like=operator.mul),
    *map(collective, ("all_reduce", "broadcast", "all_gather", "reduce_scatter", "all_to_all")),
]  # fmt: skip
