"""Pack the tests, benchmarks and demo into one archive for a host with nothing installed.

There: tar -xf trine-bundle.tar.xz && trine-bundle/run --help
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from . import archive, build, mpirun, python
from .archive import Member
from .environment import Environment
from .shell import ROOT, DevError, run

# The C library must be the host's own.
HOST_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util))\.so")
# Libraries that are opened at run time, which ldd cannot see.
OPENED_LIBRARIES = ["libwgpu_native.so", "libvulkan.so.1"]
# NVIDIA's Vulkan driver needs these even with no display, and servers often lack them.
GRAPHICS_LIBRARIES = ["libEGL.so.1", "libX11.so.6", "libXext.so.6"]
# MPICH's launcher, and the helper that it looks for beside itself.
LAUNCHER_PROGRAMS = ["mpirun", "hydra_pmi_proxy"]
OTHER_PROGRAMS = {
    "trine_bench": "bench",
    "trine_kalman": "bench",
    "trine_ranks_bench": "bench",
    "correlate": "examples",
    "data_parallel": "examples",
    "digits": "examples",
    "gpt2": "examples",
    "halo_poisson": "examples",
    "multigrid": "examples",
    "n_body": "examples",
    "option_pricing": "examples",
    "pagerank": "examples",
    "pca": "examples",
    "poisson": "examples",
    "reaction_diffusion": "examples",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    parser.add_argument(
        "programs",
        nargs="*",
        metavar="NAME",
        help="only programs with this in their name, such as api_io, bench or correlate",
    )
    parser.add_argument(
        "--mpi", action="store_true", help="add MPICH and its launcher, for `run mpirun`"
    )
    parser.add_argument(
        "--output", type=Path, default=ROOT / "build" / "trine-bundle.tar.xz", metavar="FILE"
    )


def with_libraries(binaries: Iterable[Path], packages: Environment) -> dict[str, Path]:
    """The binaries and all that they load, by name. The environment's copy of a library wins."""
    found = {path.name: path for path in binaries}
    listing = run(["ldd", *found.values()], capture=True)
    for name, place in re.findall(r"^\s+(\S+) => (.+?)(?: \(0x\w+\))?$", listing, re.MULTILINE):
        if HOST_LIBRARY.match(name):
            continue
        own = packages.prefix / "lib" / name
        found.setdefault(name, own if own.exists() else Path(place))
        if not found[name].exists():
            raise DevError(f"cannot find the library {name}")
    return found


def pick_programs(project: build.Build, patterns: list[str], has_mpi: bool) -> list[Path]:
    folders = dict.fromkeys(project.test_programs(), "tests")
    folders.update(OTHER_PROGRAMS)
    if not has_mpi:
        del folders["trine_ranks_bench"]  # It links MPI.
    folders.update(dict.fromkeys(python.programs(project), "python"))
    for pattern in patterns:
        if not any(pattern in name for name in folders):
            raise DevError(f"no program is called {pattern}; there are {', '.join(folders)}")
    return [
        project.folder / folder / name
        for name, folder in folders.items()
        if not patterns or any(pattern in name for pattern in patterns)
    ]


def members(project: build.Build, programs: list[Path], has_mpi: bool) -> list[Member]:
    packages = project.environment
    libraries = packages.prefix / "lib"

    def relocate(copy: Path, folder: str = "$ORIGIN") -> None:
        run(["strip", "--strip-unneeded", copy], capture=True)
        run([packages.tool("patchelf"), "--force-rpath", "--set-rpath", folder, copy])

    def binaries(folder: str, roots: list[Path]) -> list[Member]:
        # The environment's libraries already look beside themselves, and strip can break them.
        return [
            Member(f"{folder}/{name}", path, None if libraries in path.parents else relocate)
            for name, path in with_libraries(roots, packages).items()
            if path not in modules
        ]

    modules = [python.module(project) for path in programs if path.name == python.TARGET]
    programs = [path for path in programs if path.name != python.TARGET]
    bench = project.folder / "bench"
    has_bench = bench / "trine_bench" in programs
    peers = sorted(bench.glob("peer_*")) if has_bench else []
    scripts = sorted(bench.glob("*.py")) if has_bench else []
    data = sorted(filter(Path.is_file, ROOT.glob("tests/*/*/fixtures/*")))
    if has_mpi:
        programs += [mpirun.bridge(project), *map(packages.tool, LAUNCHER_PROGRAMS)]
    return [
        Member("run", Path(__file__).with_name("bundle_run.sh")),
        Member("passes.txt", project.folder / "tests" / "passes.txt"),
        *binaries(
            "bin", programs + peers + modules + [libraries / name for name in OPENED_LIBRARIES]
        ),
        *(Member(f"bin/{path.name}", path) for path in scripts),
        *(Member(f"bin/trine_mpi/{path.name}", path) for path in ROOT.glob("src/mpi_bridge/*")),
        *(
            Member(f"python/trine/{path.name}", path, partial(relocate, folder="$ORIGIN/../../bin"))
            for path in modules
        ),
        *(python.sources() if modules else []),
        *binaries("graphics", [libraries / name for name in GRAPHICS_LIBRARIES]),
        *(Member(f"source/{path.relative_to(ROOT)}", path) for path in data),
    ]


def grouped(files: list[Member]) -> list[list[Member]]:
    """Binaries that each hold trine and OpenBLAS go together, and take the room of one."""
    alike = [file for file in files if re.match(r"bin/(libtrine|test_internal_)", file.name)]
    return [alike, *([file] for file in files if file not in alike)]


def main(arguments: argparse.Namespace) -> int:
    project = build.prepare(arguments)
    programs = pick_programs(project, arguments.programs, arguments.mpi)
    project.make(*(program.name for program in programs))
    cache = project.folder / "bundle"
    files = members(project, programs, arguments.mpi)
    archive.write(arguments.output, "trine-bundle", grouped(files), cache)
    print(f"{arguments.output}: {arguments.output.stat().st_size / 2**20:.1f} MiB")
    return 0
