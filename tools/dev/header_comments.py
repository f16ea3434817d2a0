"""Prints a header with its comments as Doxygen wants them, and with every line in its place.

A header's first comment is about the file. A `///` comment is about the next declaration, and its
overloads right below. A `//` comment is about a group of functions: those up to the next blank
line or, if it stands alone, those up to the next such comment or the end of the scope.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path

COMMENT = re.compile(r" *(///?) ?(.*)")
# What macros declare has the name and the meaning of a function that is declared plainly.
LEFT_OUT = re.compile(r" *// (NOLINT|clang-format)|(#define |#undef )?TRINE_(?!API)")
NOT_A_DECLARATION = re.compile(r" *(#(?!define)|}|requires|namespace|$)")
FUNCTION_NAME = re.compile(r"(operator\(\)|operator[^(]+|\b(?!requires)\w+)\(")
TYPE = re.compile(r" *(struct|class|enum|concept) ")
SPECIAL_MEMBER = re.compile(r"= (default|delete);|^ *(virtual )?~")


def escaped(text: str) -> str:
    """Outside backticks the comments are plain text, which often holds formulas."""
    text = re.sub(r"`[^`]*`|([@\\<>#%&*|\"])", lambda m: "\\" * bool(m[1]) + m[0], text)
    return re.sub(r" *\n\n *", " <p> ", text.strip()).replace("\n", " ")


@dataclass
class Group:
    text: str = ""
    indent: int = 0
    ends_at_a_blank_line: bool = True


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def convert(lines: list[str]) -> list[str]:
    result = [""] * len(lines)
    group, own, about_file, overloaded = Group(), "", "", ("", "")
    is_continued = False
    for number, line in enumerate(lines):
        if LEFT_OUT.match(line) or lines[number - 1].endswith("\\"):
            continue
        if comment := COMMENT.fullmatch(line):
            if not any(result):
                about_file += comment[2] + "\n"
            elif comment[1] == "///":
                own += comment[2] + "\n"
            else:
                earlier = group.text if re.match(r" *//( |$)", lines[number - 1]) else ""
                group = Group(f"{earlier}{comment[2]}\n", indent_of(line), lines[number + 1] != "")
            continue

        code, mark, trailing = line.partition("///<")
        result[number] = code + (f"///< {escaped(trailing)}" if mark else "")
        if line == "":
            group, overloaded = Group() if group.ends_at_a_blank_line else group, ("", "")
        elif indent_of(line) < group.indent or line.startswith("}  // namespace"):
            group = Group()
        if not is_continued and not NOT_A_DECLARATION.match(line):
            statement = re.split("[;{]", " ".join(lines[number:]))[0]
            head = re.sub(r"^ *template <.*?> (?=[\w\[ ])", "", statement)
            found = None if TYPE.match(head) else FUNCTION_NAME.search(head)
            name = found[1] if found else ""
            if not own and name and name == overloaded[0]:
                own = overloaded[1]
            overloaded = name, own
            is_member = indent_of(line) == group.indent and not TYPE.match(head)
            text = escaped(f"{own}\n\n{group.text if is_member else ''}")
            if text or SPECIAL_MEMBER.search(line):
                result[number] = f"/** {text or '&nbsp;'} */ {result[number]}"
            own = ""
        is_continued = not re.search(r"(^ *|[;{}:]) *(//.*)?$|^#", line)
        is_continued &= not (mark and code.rstrip().endswith(","))
    # It would break the first line's directive to put this before it.
    result[-1] += f"\n/** \\file\n{escaped(about_file)} */"
    for name in re.findall(r"^namespace (trine\S*) \{", "\n".join(lines), re.MULTILINE):
        result[-1] += f"\n/** \\namespace {name}\n&nbsp; */" * ("detail" not in name)
    return result


if __name__ == "__main__":
    print("\n".join(convert(Path(sys.argv[1]).read_text().splitlines())))
