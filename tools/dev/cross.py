"""Building for 64-bit Arm on an x86-64 Debian or Ubuntu host, to run the tests under qemu."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from pathlib import Path

from . import build, environment
from .environment import Environment
from .shell import ROOT, DevError, run, say

ARCHITECTURE = "aarch64"
TARGET = "aarch64-linux-gnu"
FOLDER = ROOT / "build" / ARCHITECTURE
# This qemu also emulates the programs that a program starts, which death tests need.
QEMU = "qemu-execve-aarch64"
TOOLS = [f"{QEMU}=10.2", "lld=22.1"]
# NEON and no later extension: the least that trine supports, and the fastest to emulate.
PROCESSOR = "cortex-a72"

DEBIAN_RELEASE = "trixie"
DEBIAN_PACKAGES = (
    "base-files,libc6-dev,libstdc++-14-dev,libhwy-dev,libsleef-dev,libopenblas-pthread-dev,"
    "liblapacke-dev,libgtest-dev,zlib1g-dev"
)
# Their headers suit any processor, and come from environment.yml in the versions that users get.
# Highway's hold all of its vector operations; Debian's older library gives the sorts.
HEADER_PACKAGES = "libhwy eigen fast_float dlpack nlohmann_json wgpu-native webgpu-headers"


def install_tools(prefix: Path) -> Environment:
    tools = Environment(prefix)
    if not tools.tool(QEMU).exists():
        environment.install(prefix, environment.read_list("channels"), TOOLS)
    return tools


def copy_headers(packages: Environment, root: Path) -> None:
    """Copies the headers and their CMake files, which leaves the host's libraries behind."""
    for name in HEADER_PACKAGES.split():
        record = next(packages.prefix.glob(f"conda-meta/{name}-[0-9]*.json"))
        for file in json.loads(record.read_text())["files"]:
            if file.startswith(("include/", "share/", "lib/cmake/dlpack/")):
                (root / "usr" / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(packages.prefix / file, root / "usr" / file)
    version = Path("cmake", "hwy", "hwy-config-version.cmake")
    shutil.copyfile(packages.prefix / "lib" / version, root / "usr" / "lib" / TARGET / version)


def install_system(packages: Environment, root: Path) -> None:
    """Unpacks the target's libraries into a folder, which needs no privileges."""
    if root.exists():
        return
    if shutil.which("mmdebstrap") is None:
        raise DevError("found no mmdebstrap; install it with `apt-get install mmdebstrap`")
    say(f"unpacking Debian's {ARCHITECTURE} libraries into {root}")
    unpacked = root.with_suffix(".unpacked")
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.parent.mkdir(parents=True, exist_ok=True)
    options = ["--quiet", "--arch=arm64", "--variant=extract", f"--include={DEBIAN_PACKAGES}"]
    if os.geteuid() != 0:
        options.append("--mode=chrootless")  # Otherwise the files belong to made-up users.
    run(["mmdebstrap", *options, DEBIAN_RELEASE, unpacked])
    copy_headers(packages, unpacked)
    # qemu looks for every path here first, so /dev, /tmp and the like stay behind.
    root.mkdir()
    for name in ("usr", "lib"):
        (unpacked / name).rename(root / name)
    shutil.rmtree(unpacked)
    # Clang names headers through the link lib/.., which Ninja shortens to this.
    (root / "include").symlink_to("usr/include")


def write_emulator(qemu: Path, root: Path) -> Path:
    """A script that runs a program. Its settings are variables, so that children inherit them."""
    script = FOLDER / "emulate"
    script.write_text(f"""#!/bin/sh
qemu={shlex.quote(str(qemu))}
export QEMU_LD_PREFIX={shlex.quote(str(root))} QEMU_CPU={PROCESSOR}
# The tests of files start the host's Python. The others start only themselves.
case $1 in *test_api_io) ;; *) export QEMU_EXECVE="$qemu" ;; esac
exec "$qemu" "$@"
""")
    script.chmod(0o755)
    return script


def prepare(named: str | None) -> build.Build:
    """Installs and configures what is out of date. ctest then starts each program in qemu."""
    packages = environment.prepare()
    tools, root = install_tools(FOLDER / "tools"), FOLDER / "system"
    install_system(packages, root)
    linker = f"--ld-path={tools.tool('ld.lld')}"
    values = build.settings(packages, None, named) | {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": ARCHITECTURE,
        "CMAKE_SYSROOT": root,
        "CMAKE_CROSSCOMPILING_EMULATOR": write_emulator(tools.tool(QEMU), root),
        "CMAKE_CXX_COMPILER": packages.tool(build.CLANG),
        "CMAKE_CXX_COMPILER_TARGET": TARGET,
        "CMAKE_CXX_FLAGS_RELEASE": "-O1",
        **{f"CMAKE_{kind}_LINKER_FLAGS": linker for kind in ("EXE", "SHARED", "MODULE")},
        **{f"CMAKE_FIND_ROOT_PATH_MODE_{x}": "ONLY" for x in ("INCLUDE", "LIBRARY", "PACKAGE")},
        "CMAKE_BUILD_RPATH": "",
        "CMAKE_PREFIX_PATH": "",
        "CMAKE_DISABLE_FIND_PACKAGE_MPI": "ON",
        "TRINE_BATCH_LIBRARY": "ON",
        "TRINE_BATCH_TESTS": "ON",
        "TRINE_BUILD_BENCHMARKS": "OFF",
        "TRINE_BUILD_EXAMPLES": "OFF",
        "TRINE_BUILD_PYTHON": "OFF",
        "TRINE_FETCH_PACKAGES": "OFF",
        "TRINE_OPENBLAS_INCLUDE_DIR": root / "usr/include" / TARGET / "openblas-pthread",
        "TRINE_OPENBLAS_LIBRARY": root / "usr/lib" / TARGET / "openblas-pthread/libopenblas.a",
        "TRINE_PACKAGES": "",
    }
    return build.configure(packages, FOLDER / "release", values)
