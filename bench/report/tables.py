"""The yardstick's results as Markdown tables. A ratio that misses its target is bold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from compare import COMPILED, EAGER

from .results import ALL_PROGRAMS, FURTHER_PROGRAMS, OPS, PEERS, PROGRAMS, VENDOR_OPS, Times

HEADINGS = {"trine.capture": "captured", "trine:webgpu": "WebGPU", "numpy": "NumPy", "cupy": "CuPy"}
WEBGPU = "trine:webgpu"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def figure(ratio: float | None, least: float = 0) -> str:
    if ratio is None:
        return ""
    text = f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"
    return f"**{text}**" if ratio < least else text


def milliseconds(cell: float | str | None) -> str:
    if not isinstance(cell, float):
        return "failed" if cell else ""
    return f"{cell * 1e3:.3g}" if cell < 0.9995 else f"{cell * 1e3:.0f}"


def least_for_op(times: Times, name: str) -> float:
    if not times.is_gpu:
        return 0.9
    return 0.6 if name == "sort" else 0.85


def means(settings: Sequence[Times]) -> str:
    def line(
        label: str, rivals: Sequence[str], subject: str, cpu: float | None, gpu: float
    ) -> list[list[str]]:
        return [
            [
                f"{times.title}{label}",
                *(figure(times.mean(names, rivals, subject), target) for names in groups),
                f"{target:g}" if target else "",
            ]
            for times in settings
            if (target := gpu if times.is_gpu else cpu) is not None
        ]

    groups = [PROGRAMS, FURTHER_PROGRAMS]
    programs = table(
        ["programs", f"{len(PROGRAMS)} first", f"{len(FURTHER_PROGRAMS)} further", "target"],
        [
            *line(", against the best compiled peer", COMPILED, "trine", 1.25, 1.05),
            *line(" with capture, against the same", COMPILED, "trine.capture", None, 1.2),
            *line(", against the best eager peer", EAGER, "trine", 3, 8),
            *line("'s time over WebGPU's", ["trine"], WEBGPU, None, 0.8),
        ],
    )
    groups = [OPS]
    against_peers = line(", against the best peer", PEERS, "trine", 1.4, 1.05)
    groups = [[name for name in OPS if name not in VENDOR_OPS]]
    label = f"'s time over WebGPU's, without {', '.join(VENDOR_OPS)}"
    ops = table(
        ["ops", f"{len(OPS)} ops", "target"],
        [*against_peers, *line(label, ["trine"], WEBGPU, None, 0.8)],
    )
    return f"{programs}\n\n{ops}"


def time_table(times: Times, names: Sequence[str], ratios: dict[str, list[str]]) -> str:
    engines = list(dict.fromkeys(engine for cells in times.rows.values() for engine in cells))
    return table(
        [f"{times.title}, ms", *(HEADINGS.get(engine, engine) for engine in engines), *ratios],
        (
            [
                name,
                *(milliseconds(times.rows[name].get(engine)) for engine in engines),
                *(column[place] for column in ratios.values()),
            ]
            for place, name in enumerate(names)
            if name in times.rows
        ),
    )


def program_times(times: Times) -> str:
    ratios = {
        label: [figure(times.ratio(name, rivals), 1) for name in ALL_PROGRAMS]
        for label, rivals in (("eager", EAGER), ("compiled", COMPILED))
    }
    return time_table(times, ALL_PROGRAMS, ratios)


def op_times(times: Times) -> str:
    ratios = [figure(times.ratio(name, PEERS), least_for_op(times, name)) for name in OPS]
    return time_table(times, OPS, {"ratio": ratios})


def sections(settings: Sequence[Times]) -> dict[str, str]:
    return {
        "means": means(settings),
        "programs": "\n\n".join(map(program_times, settings)),
        "ops": "\n\n".join(map(op_times, settings)),
    }
