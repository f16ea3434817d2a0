"""The manual's Python examples run, and its links lead somewhere. test_api_arrays runs the C++."""

import re
import runpy
from pathlib import Path

import pytest
import trine as tr

ROOT = Path(__file__).parents[2]
if not (ROOT / "docs").is_dir():
    pytest.skip("the manual is not beside the tests", allow_module_level=True)
FINDER = runpy.run_path(str(ROOT / "tools" / "manual_examples.py"))
EXAMPLES = {page.name: FINDER["examples"](page, "python") for page in FINDER["pages"]()}
ON_EVERY_DEVICE = ("attention.md", "capture.md", "matmul.md")
# test_custom.py runs the one with each GPU, and test_distributed.py the other on two ranks.
ELSEWHERE = ("custom.md", "distributed.md")


def run(page: str) -> None:
    names = {"tr": tr}
    for number, example in enumerate(EXAMPLES[page], 1):
        exec(compile(example, f"example {number} of {page}", "exec"), names)


@pytest.mark.parametrize(
    "page",
    [page for page in EXAMPLES if EXAMPLES[page] and page not in ON_EVERY_DEVICE + ELSEWHERE],
)
def test_examples(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    run(page)


@pytest.mark.parametrize("page", ON_EVERY_DEVICE)
def test_examples_on_each_device(page: str, device: str) -> None:
    assert EXAMPLES[page]
    run(page)


def prose(page: Path) -> str:
    return re.sub(r"```.*?```|<!--.*?-->", "", page.read_text(), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_links() -> None:
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = re.sub(r"`[^`]*`", "", prose(page))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
