"""The folder of packages that environment.yml describes."""

from __future__ import annotations

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from . import pypi
from .shell import ROOT, DevError, run, say

RATTLER = "py-rattler==0.30.0"
# What a build of the library alone needs.
LIBRARY_PACKAGES = (
    "libhwy sleef openblas eigen fast_float dlpack zlib nlohmann_json wgpu-native webgpu-headers"
)


@dataclass(frozen=True)
class Environment:
    prefix: Path

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def variables(self) -> dict[str, str]:
        """The environment variables to build and run with.

        LD_LIBRARY_PATH is left alone, since it would break the system's own programs.
        """
        variables = dict(os.environ)
        variables["PATH"] = os.pathsep.join([str(self.prefix / "bin"), os.environ.get("PATH", "")])
        variables["CCACHE_BASEDIR"] = str(ROOT)
        variables["CCACHE_DEPEND"] = "1"  # A miss then costs no run of the preprocessor.
        variables["CCACHE_NOHASHDIR"] = "1"
        variables["CCACHE_SLOPPINESS"] = "pch_defines,time_macros"  # For precompiled headers.
        # The Vulkan loader adds these to the system's drivers, so real GPUs stay visible.
        drivers = [str(path) for path in self.prefix.glob("share/vulkan/icd.d/lvp_icd*.json")]
        drivers += filter(None, [os.environ.get("VK_ADD_DRIVER_FILES")])
        variables["VK_ADD_DRIVER_FILES"] = os.pathsep.join(drivers)
        return variables


def read_list(key: str) -> list[str]:
    """The items under a key of environment.yml, which holds only flat lists."""
    items = []
    section = ""
    for raw_line in (ROOT / "environment.yml").read_text().splitlines():
        line = raw_line.partition("#")[0].strip()
        if line.startswith("- ") and section == key:
            items.append(line[2:])
        elif line.endswith(":"):
            section = line[:-1]
    return items


def install(prefix: Path, channels: list[str], packages: list[str]) -> None:
    """Creates or updates the prefix, with a conda tool if there is one."""
    tool = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    say(f"installing packages into {prefix} with {Path(tool or 'py-rattler').name}")
    if tool is None:
        site = ROOT / "build" / "rattler"
        pypi.install(RATTLER, site)
        script = Path(__file__).with_name("rattler_install.py")
        # -I keeps this folder's test.py and the like from hiding standard modules.
        run([sys.executable, "-I", script, site, prefix, ",".join(channels), *packages])
        return
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    sources = ["--override-channels", *(f"--channel={channel}" for channel in channels)]
    run([tool, verb, "--yes", "--quiet", "--prefix", prefix, *sources, *packages])


def prepare() -> Environment:
    """Returns .env, brought up to date. One that TRINE_ENV names is only installed if missing."""
    chosen = os.environ.get("TRINE_ENV")
    prefix = Path(chosen or ROOT / ".env").resolve()
    if chosen and (prefix / "bin").is_dir():
        return Environment(prefix)
    channels, packages = read_list("channels"), read_list("dependencies")
    wanted = [str(prefix), *channels, *packages]
    stamp = prefix / ".trine-installed"
    installed = stamp.read_text().splitlines() if stamp.exists() else []
    if installed != wanted:
        if installed and installed[0] != str(prefix):
            # Packages have their prefix written into them, so a moved folder is of no use.
            shutil.rmtree(prefix)
        install(prefix, channels, packages)
        stamp.write_text("\n".join(wanted))
    return Environment(prefix)


def install_for_library(prefix: Path) -> None:
    """Installs the library's own dependencies, for cmake/packages.cmake."""
    names = LIBRARY_PACKAGES.split()
    specs = [spec for spec in read_list("dependencies") if re.split("[=<>]", spec)[0] in names]
    install(prefix, read_list("channels"), specs)


if __name__ == "__main__":
    try:
        install_for_library(Path(sys.argv[1]))
    except DevError as error:
        sys.exit(f"trine: {error}")
