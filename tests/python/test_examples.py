"""The simulations of examples/ give what NumPy does in float64, and the classifier learns."""

import importlib.util
import math
import re
import statistics
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import trine as tr
from trine import _core

# The build folder, or the bundle.
TOP = Path(_core.__file__).parents[2]


def run(program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    paths = [path for path in (TOP / "examples" / program, TOP / "bin" / program) if path.exists()]
    if not paths:
        pytest.skip(f"the example {program} was not built beside the package")
    command = [paths[0], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def read_levels(path: Path) -> np.ndarray:
    """The pixels of an 8-bit PNG with a palette, whose rows are not filtered."""
    data, chunks, at = path.read_bytes(), dict[bytes, bytes](), 8
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + length]
        at += length + 12
    width, height, depth, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    assert (depth, colour_type, len(chunks[b"PLTE"])) == (8, 3, 768)
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "uint8").reshape(height, 1 + width)
    assert not rows[:, 0].any()
    return rows[:, 1:]


def test_reaction_diffusion(device: str, tmp_path: Path) -> None:
    path = tmp_path / "out.png"
    done = run("reaction_diffusion", device, "--size=27", "--steps", 300, f"--output={path}")
    assert done.returncode == 0 and "step 300 of 300" in done.stderr

    squares = np.array(tr.Generator(0).random((4, 4), dtype="float32", device="cpu")) < 0.01
    squares[2, 2] = True
    seeds = np.kron(squares, np.ones((8, 8)))[:27, :27]
    u, v = 1 - 0.5 * seeds, 0.25 * seeds
    for _ in range(300):
        spread = [sum(np.roll(x, k, a) - x for k in (1, -1) for a in (0, 1)) for x in (u, v)]
        u, v = (
            u + 0.16 * spread[0] - u * v * v + 0.037 * (1 - u),
            v + 0.08 * spread[1] + u * v * v - 0.097 * v,
        )
    assert v.max() > 0.2
    assert np.abs(read_levels(path) - 255 * np.clip(v / 0.4, 0, 1)).max() < 0.6


def test_n_body(device: str) -> None:
    done = run("n_body", device, "--bodies=50", "--steps=20", "--dt=0.05", "--seed=3")
    assert done.returncode == 0

    random = tr.Generator(3)
    mass = np.array(random.uniform(0.5, 1.5, 50, dtype="float32", device="cpu"), "float64") / 50
    position, velocity = (
        np.array(random.normal(0, scale, (50, 3), dtype="float32", device="cpu"), "float64")
        for scale in (1, 0.25)
    )

    def distances() -> np.ndarray:
        return np.sqrt(((position - position[:, None]) ** 2).sum(-1) + 0.01)

    energies = []
    for _ in range(21):
        potential = -np.triu(np.outer(mass, mass) / distances(), 1).sum()
        energies.append((mass @ (velocity**2).sum(-1) / 2, potential))
        position += 0.025 * velocity
        pulls = mass / distances() ** 3
        velocity += 0.05 * np.einsum("ij,ijk->ik", pulls, position - position[:, None])
        position += 0.025 * velocity
    table = np.loadtxt(done.stdout.splitlines()[2:-1])
    np.testing.assert_allclose(table[:, 1:3], energies[::2], atol=2e-6)
    totals = np.sum(energies[::2], axis=1)
    (drift,) = re.findall(r"drifted by at most (\S+)", done.stdout)
    assert float(drift) == pytest.approx(np.abs(totals / totals[0] - 1).max(), rel=0.06, abs=2e-6)


def black_scholes(spot: float, volatility: float, rate: float, years: float) -> float:
    """The price of a call with a strike of 105."""
    spread = volatility * math.sqrt(years)
    upper = (math.log(spot / 105) + rate * years) / spread + spread / 2
    chance = statistics.NormalDist().cdf
    return spot * chance(upper) - 105 * math.exp(-rate * years) * chance(upper - spread)


def test_option_pricing(device: str) -> None:
    def table_for(fixings: int) -> np.ndarray:
        done = run("option_pricing", device, f"--fixings={fixings}", "--paths=4096", "--trials=4")
        assert done.returncode == 0, done.stderr
        rows = re.findall(r"^(?:price|delta|vega|rho|theta) +(.*)$", done.stdout, re.MULTILINE)
        table = np.array([row.split() for row in rows], float)
        exact, pseudo, pseudo_error, sobol, sobol_error = table.T
        assert np.all(abs(pseudo - exact) <= pseudo_error + 1e-5)
        assert np.all(abs(sobol - exact) <= sobol_error + 1e-5)
        assert np.all(pseudo_error < 0.1 * abs(exact)) and sobol_error[0] < pseudo_error[0] / 3
        return table

    market = np.array([100, 0.2, 0.05, 1])
    slopes = [
        (black_scholes(*market + step) - black_scholes(*market - step)) / 2e-5
        for step in 1e-5 * np.diag([1, 1, 1, -1])
    ]
    np.testing.assert_allclose(table_for(1)[:, 0], [black_scholes(*market), *slopes], rtol=1e-4)
    if device == "cpu":
        table_for(6)


def test_poisson(device: str, tmp_path: Path) -> None:
    path = tmp_path / "out.png"
    done = run("poisson", device, "--size=45", "--charges=3", "--contours=0", f"--output={path}")
    assert done.returncode == 0, done.stderr

    centres = np.array(tr.Generator(0).random((2, 3, 1), dtype="float32", device="cpu"))
    offsets = np.arange(45) / 45 - centres
    down, across = np.exp(-(((offsets - offsets.round()) / 0.04) ** 2))
    density = np.einsum("c,ci,cj->ij", [1, -1, 1], down, across)
    k = 2 * np.pi * np.fft.fftfreq(45, 1 / 45)
    squares = k[:, None] ** 2 + k**2
    squares[0, 0] = np.inf
    u = np.fft.ifft2(np.fft.fft2(density) / squares).real
    assert np.abs(read_levels(path) - 255 * (u - u.min()) / np.ptp(u)).max() < 0.6
    shown = re.findall(r"from (\S+) to (\S+)\.", done.stdout)[0]
    np.testing.assert_allclose(np.array(shown, float), [u.min(), u.max()], rtol=1e-3)


@pytest.mark.parametrize("program", ["n_body", "reaction_diffusion"])
def test_help_and_bad_arguments(program: str) -> None:
    shown = run(program, "--help")
    assert shown.returncode == 0 and "--steps=" in shown.stdout
    for arguments, status, message in [
        (["--speed=1"], 2, "no option --speed"),
        (["--steps"], 2, "--steps needs a value"),
        (["--steps=-1"], 2, "--steps must be a whole number from 0"),
        (["--steps=1.5"], 2, "not '1.5'"),
        (["abacus"], 2, "abacus"),
        (["cpu", "cpu"], 2, "second device"),
        (["webgpu:99"], 1, "webgpu:99"),
    ]:
        done = run(program, *arguments)
        assert done.returncode == status and message in done.stderr


def test_an_output_that_cannot_be_written_is_refused_at_once(tmp_path: Path) -> None:
    for path in (tmp_path, tmp_path / "missing" / "out.png"):
        done = run("reaction_diffusion", "cpu", "--steps=1000000000", f"--output={path}")
        assert done.returncode == 1 and f"cannot write {path}" in done.stderr


def digits_file() -> Path:
    package = importlib.util.find_spec("sklearn")
    if package is None or package.origin is None:
        pytest.skip("scikit-learn, which holds the digits, is not installed")
    return Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz"


def test_digits(device: str, tmp_path: Path) -> None:
    path, epochs, held_out, least = digits_file(), 10, 359, 0.97
    if not device.startswith("cpu") and not tr.properties(device).is_gpu:
        # A GPU that the CPU emulates has time only to start learning, where chance gives 0.1.
        rows = np.loadtxt(path, delimiter=",", max_rows=250)
        path, epochs, held_out, least = tmp_path / "few.csv", 3, 50, 0.6
        np.savetxt(path, rows, fmt="%d", delimiter=",")
    done = run("digits", device, f"--data={path}", f"--epochs={epochs}")
    assert done.returncode == 0, done.stderr
    (right,) = re.findall(rf"Held-out accuracy: \S+ \((\d+) of {held_out}\)", done.stdout)
    assert int(right) / held_out > least


def test_digits_refuses_other_files(tmp_path: Path) -> None:
    assert "Alpaydin" in run("digits", "--help").stdout
    assert "--data" in run("digits", "cpu").stderr
    for row, message in [
        ([1, 2, 3], "64 pixels and a digit"),
        ([17] * 64 + [1], "not from 0 to 16"),
        ([0] * 64 + [10], "not a digit"),
        ([0] * 65, "too few rows"),
    ]:
        np.savetxt(tmp_path / "rows.csv", [row] * 3, fmt="%d", delimiter=",")
        done = run("digits", "cpu", f"--data={tmp_path / 'rows.csv'}")
        assert done.returncode == 1 and message in done.stderr


def test_pca(device: str, tmp_path: Path) -> None:
    path = digits_file().with_name("iris.csv")
    table = (f"--data={path}", "--skip_lines=1", "--drop_last=1", "--components=3")
    done = run("pca", device, *table, "--standardise=1", f"--scores={tmp_path / 'scores.npy'}")
    assert done.returncode == 0, done.stderr
    x = np.loadtxt(path, delimiter=",", skiprows=1)[:, :4]
    x = (x - x.mean(0)) / x.std(0, ddof=1)
    variances, vectors = (part[..., :0:-1] for part in np.linalg.eigh(np.cov(x.T)))
    vectors = vectors * np.sign(vectors[abs(vectors).argmax(0), range(3)])
    printed = re.findall(r"^ +\d+ +(\S+) +\S+%", done.stdout, re.MULTILINE)
    np.testing.assert_allclose(list(map(float, printed)), variances, rtol=1e-4)
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), x @ vectors, atol=1e-4)


def test_pca_of_awkward_tables(tmp_path: Path) -> None:
    assert "--data" in run("pca", "cpu").stderr
    for text, status, message in [
        ("name,a,b\nx,1,5\ny,,6\nz,3,5\n", 0, "2 complete rows of 3"),
        ("a,b\n1,2\n", 1, "two complete rows"),
        ("a,b\n1,2\n1,2\n", 1, "every column is constant"),
    ]:
        (tmp_path / "table.csv").write_text(text)
        done = run("pca", "cpu", f"--data={tmp_path / 'table.csv'}", "--standardise=1")
        assert done.returncode == status and message in done.stdout + done.stderr

    (tmp_path / "table.csv").write_text("name,a,b\nx,1,5\ny,2,7\nTotal,3,12\n")
    command = ("pca", "cpu", f"--data={tmp_path / 'table.csv'}")
    assert "rows option to 2" in run(*command).stderr
    assert "2 complete rows of 2" in run(*command, "--rows=2").stdout


def test_multigrid(device: str, tmp_path: Path) -> None:
    done = run("multigrid", device, "--size=12", f"--output={tmp_path / 'u.npy'}")
    assert done.returncode == 0, done.stderr
    assert "each level: 1728 " in done.stdout
    assert int(re.findall(r"Converged in (\d+)", done.stdout)[0]) <= 12

    # Differences are exact for the quadratics, and have the sine as an eigenvector.
    z = np.arange(1, 13) / 13
    line = 169 * (2 * np.eye(12) - np.eye(12, k=1) - np.eye(12, k=-1))
    plane = np.kron(line, np.eye(12)) + np.kron(np.eye(12), line)
    plane += 169 * (2 - 2 * np.cos(np.pi / 13)) * np.eye(144)
    bump = np.outer(z * (1 - z), z * (1 - z))
    source = 2 * np.add.outer(z * (1 - z), z * (1 - z)) + np.pi**2 * bump
    u = np.linalg.solve(plane, source.ravel()).reshape(12, 12, 1) * np.sin(np.pi * z)
    tolerance = 1e-8 if tr.supports(device, float) else 3e-5
    np.testing.assert_allclose(np.load(tmp_path / "u.npy"), u, atol=tolerance)
    shown = float(re.findall(r"solution is (\S+)\.", done.stdout)[0])
    error = abs(u - bump[..., None] * np.sin(np.pi * z)).max()
    assert shown == pytest.approx(error, abs=tolerance)


def test_pagerank(device: str, tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    weights = random.integers(1, 5, (30, 30)) * (random.random((30, 30)) < 0.1)
    weights[:3] = 0
    lines = [f"{i + 1} {j + 1} {weights[i, j]}" for i, j in np.argwhere(weights)]
    graph = tmp_path / "graph.mtx"
    banner = f"%%MatrixMarket matrix coordinate integer general\n30 30 {len(lines)}"
    graph.write_text("\n".join([banner, *lines]))
    done = run("pagerank", device, f"--graph={graph}", "--top=3", f"--output={tmp_path / 'r.npy'}")
    assert done.returncode == 0, done.stderr

    moves = np.where(weights.any(1, keepdims=True), weights, 1)
    moves = moves / moves.sum(1, keepdims=True)
    ranks = np.linalg.solve(np.eye(30) - 0.85 * moves.T, np.full(30, 0.15 / 30))
    np.testing.assert_allclose(np.load(tmp_path / "r.npy"), ranks, atol=1e-6)
    listed = np.loadtxt(done.stdout.splitlines()[3:])
    assert listed[:, 0].tolist() == (1 + np.argsort(-ranks)[:3]).tolist()


def test_pagerank_refuses_other_files(tmp_path: Path) -> None:
    assert "--graph" in run("pagerank", "cpu").stderr
    banner = "%%MatrixMarket matrix coordinate real general\n"
    for text, message in [
        ("1,2\n2,1\n", "banner"),
        (banner + "2 3 0\n", "square"),
        (banner + "2 2 1\n1 2 nan\n", "not finite"),
        (banner + "2 2 1\n1 3 1\n", "line 3"),
    ]:
        (tmp_path / "graph.mtx").write_text(text)
        done = run("pagerank", "cpu", f"--graph={tmp_path / 'graph.mtx'}")
        assert done.returncode == 1 and message in done.stderr
