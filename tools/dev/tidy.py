"""Running clang-tidy side by side, and remembering which sources were clean."""

from __future__ import annotations

import hashlib
import itertools
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from . import preludes
from .build import CLANG, CLASH_ADVICE, Build
from .shell import CORES, ROOT, say, start
from .sources import Unit, find_units, inputs, local_functions


def fingerprint(tool: str, unit: Unit) -> str:
    """A hash of all that a tool's verdict on a unit depends on."""
    files = sorted(set().union(*map(inputs, unit.sources)))
    rules = [folder / ".clang-tidy" for folder in unit.sources[0].parents]
    digest = hashlib.sha256(f"{tool} {unit}".encode())
    for path in [*files, *filter(Path.exists, rules), ROOT / "environment.yml"]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def part_of_batch(source: Path) -> str:
    # A macro directive makes readability-duplicate-include forget the earlier sources.
    return f'#undef TRINE_BATCH\n#line 1 "{source}"\n{source.read_text()}\n'


@contextmanager
def as_one_file(unit: Unit) -> Iterator[tuple[Path, Path]]:
    """The first source, and an overlay by which clang finds the text of them all in it.

    The sources are copied and not included, as several checks look only at the main file.
    """
    with tempfile.TemporaryDirectory() as folder:
        text, overlay = Path(folder, "batch.cpp"), Path(folder, "overlay.json")
        text.write_text("".join(map(part_of_batch, unit.sources)))
        name = unit.sources[0]
        root = {"type": "file", "name": str(name), "external-contents": str(text)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [root]}))
        yield name, overlay


def may_have_unused_name(source: Path) -> bool:
    """Whether a using-declaration or an alias looks unused, which a later source would hide."""
    text = re.sub(r"//.*|#include.*", "", source.read_text())
    names = re.findall(r"\busing [\w:]+::(\w+);", text) + re.findall(r"\bnamespace (\w+) =", text)
    uses = re.sub(r"\busing [\w:]+;|\bnamespace \w+ =.*", "", text)
    return any(not re.search(rf"(?<![\w.])(?<!::){name}\b", uses) for name in names)


def complaints(
    project: Build,
    unit: Unit,
    tool: str,
    words: list[object],
    prelude: preludes.Prelude | None = None,
) -> str:
    """What a tool says if it rejects a unit. It is not run if it passed the unit before."""
    stamp = project.folder / "tidy" / fingerprint(tool, unit)
    if not stamp.exists():
        more = prelude.options_to_use() if prelude else []
        result = start([project.environment.tool(tool), *words, *more], capture=True)
        if result.returncode != 0:
            return result.stdout or f"{tool} failed with status {result.returncode}\n"
        stamp.parent.mkdir(exist_ok=True)
        stamp.touch()
    return ""


def has_distinct_functions(batch: Unit) -> bool:
    """A compiler takes two functions of one name for overloads, and may call the wrong one."""
    names = {source: local_functions(source) for source in batch.sources}
    clashes = [
        f"{first} and {second.name} both define {name}(); rename one, as {CLASH_ADVICE}"
        for first, second in itertools.combinations(batch.sources, 2)
        for name in sorted(names[first] & names[second])
    ]
    for clash in clashes:
        say(clash)
    return not clashes


def compiles_as_one(project: Build, batch: Unit) -> bool:
    with as_one_file(batch) as (name, overlay):
        words: list[object] = ["-fsyntax-only", "-ivfsoverlay", overlay, name, *batch.options]
        words += ["-Wno-everything", "-Werror=shadow", "-Werror=macro-redefined", "-ferror-limit=0"]
        if errors := complaints(project, batch, CLANG, words):
            say(f"{CLASH_ADVICE}; rename one of each pair:\n{errors}")
    return not errors


def blamed_sources(batch: Unit, findings: str) -> set[Path]:
    """The sources that hold a batch's findings, and one for each header that does."""
    owners = [path for path in batch.sources for _ in part_of_batch(path).splitlines()]
    blamed = set()
    for name, line in re.findall(r"^(/[^:]+):(\d+):\d+: error", findings, re.MULTILINE):
        path = Path(name).resolve()
        if path == batch.sources[0]:
            blamed.add(owners[int(line) - 1])
        else:
            blamed.update([source for source in batch.sources if path in inputs(source)][:1])
    return blamed


def are_tidy_alone(project: Build, sources: Iterable[Path], options: tuple[str, ...]) -> bool:
    is_clean = True
    for source in sorted(sources):
        words: list[object] = ["--quiet", source, "--", *options]
        if findings := complaints(project, Unit((source,), options), "clang-tidy", words):
            print(findings, end="", flush=True)
            is_clean = False
    return is_clean


def is_tidy(project: Build, unit: Unit, prelude: preludes.Prelude | None) -> bool:
    """A batch can only acquit. Findings come from single sources, as without batches."""
    if len(unit.sources) == 1 and prelude is None:
        return are_tidy_alone(project, unit.sources, unit.options)
    with as_one_file(unit) as (name, overlay):
        words: list[object] = ["--quiet", f"--vfsoverlay={overlay}", name, "--", *unit.options]
        findings = complaints(project, unit, "clang-tidy", words, prelude)
    suspects = blamed_sources(unit, findings) | set(filter(may_have_unused_name, unit.sources))
    if not are_tidy_alone(project, suspects, unit.options):
        return False
    if not findings:
        return True
    # The sources may clash, and that may have hidden real findings.
    return compiles_as_one(project, unit) and are_tidy_alone(project, unit.sources, unit.options)


def check_all(units: list[Unit], judge: Callable[[Unit], bool]) -> bool:
    largest_first = sorted(units, key=Unit.size, reverse=True)
    with ThreadPoolExecutor(CORES) as pool:
        verdicts = list(pool.map(judge, largest_first))
    return all(verdicts)


def check(project: Build, files: list[Path], *, batched: bool) -> bool:
    """Prints what clang-tidy finds in the files, and returns whether they are clean."""
    units = find_units(project.folder, files, batched=batched)
    say(f"running clang-tidy on {sum(len(unit.sources) for unit in units)} sources")
    verdicts = list(map(has_distinct_functions, units))
    with tempfile.TemporaryDirectory() as folder:
        chosen = preludes.assign(project, units if batched else [], Path(folder))
        verdicts.append(check_all(units, lambda unit: is_tidy(project, unit, chosen.get(unit))))
    return all(verdicts)


def check_names(project: Build, files: list[Path]) -> bool:
    """Prints the names that clash within a batch of the files, and returns whether none does."""
    units = find_units(project.folder, files, batched=True)
    batches = [unit for unit in units if len(unit.sources) > 1]
    verdicts = list(map(has_distinct_functions, batches))
    verdicts.append(check_all(batches, lambda batch: compiles_as_one(project, batch)))
    return all(verdicts)
