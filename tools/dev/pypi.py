"""Installing one Python package into a folder, also where this Python has no pip."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import sys
import urllib.parse
import urllib.request
from pathlib import Path

from .shell import DevError, run

PIP_WHEEL = "pip-24.0-py3-none-any.whl"


def download_pip(index: str, folder: Path) -> Path:
    """Fetches pip's wheel from a package index with the layout of PEP 503."""
    page = index.rstrip("/") + "/pip/"
    try:
        with urllib.request.urlopen(page, timeout=60) as response:
            link = re.search(f'href="([^"]*{re.escape(PIP_WHEEL)})', response.read().decode())
        if link is None:
            raise DevError(f"the index in PIP_INDEX_URL has no {PIP_WHEEL}")
        folder.mkdir(parents=True, exist_ok=True)
        urllib.request.urlretrieve(urllib.parse.urljoin(page, link[1]), folder / PIP_WHEEL)
    except (OSError, ValueError) as error:
        raise DevError(f"cannot fetch pip from the index in PIP_INDEX_URL: {error}") from error
    return folder / PIP_WHEEL


def spare_pip_wheels() -> list[Path]:
    """The wheels that `venv` would install pip from. Each runs as it is."""
    folders = [Path("/usr/share/python-wheels")]
    ensurepip = importlib.util.find_spec("ensurepip")
    if ensurepip is not None and ensurepip.origin is not None:
        folders.insert(0, Path(ensurepip.origin).with_name("_bundled"))
    return [wheel for folder in folders for wheel in folder.glob("pip-*.whl")]


def find_installer(scratch: Path) -> list[object]:
    """The start of a command that installs packages for this Python."""
    quiet = ["install", "--quiet", "--disable-pip-version-check"]
    if importlib.util.find_spec("pip") is not None:
        return [sys.executable, "-m", "pip", *quiet]
    if wheels := spare_pip_wheels():
        return [sys.executable, wheels[0] / "pip", *quiet]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--quiet", "--python", sys.executable]
    if index := os.environ.get("PIP_INDEX_URL"):
        return [sys.executable, download_pip(index, scratch) / "pip", *quiet]
    raise DevError(
        "found none of micromamba, mamba, conda, pip and uv; install one, or set PIP_INDEX_URL to "
        "the address of a Python package index, and pip will be fetched from there"
    )


def install(requirement: str, folder: Path) -> None:
    """Makes the package importable from the folder. Raises DevError if it cannot."""
    stamp = folder / "requirement.txt"
    if stamp.exists() and stamp.read_text() == requirement:
        return
    run([*find_installer(folder), "--upgrade", "--target", folder, requirement], capture=True)
    stamp.write_text(requirement)
