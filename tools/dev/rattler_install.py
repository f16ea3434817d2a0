"""Installs conda packages with py-rattler. Arguments: SITE PREFIX CHANNEL,... PACKAGE..."""

from __future__ import annotations

import asyncio
import importlib
import os
import sys


async def install(site: str, prefix: str, channels: str, *packages: str) -> None:
    sys.path.insert(0, site)
    rattler = importlib.import_module("rattler")
    # Its strict parser refuses conda's usual name=version=build.
    specs = [rattler.MatchSpec(package, strict=False) for package in packages]
    records = await rattler.solve(
        channels.split(","), specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    # Rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(0)
