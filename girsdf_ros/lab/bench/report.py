"""The results as Markdown, which reads well in a terminal too, and as JSON."""

import json
import math
import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import onnxruntime
import psutil

from girsdf_ros.lab.bench.readings import Reading, Spread
from girsdf_ros.lab.bench.targets import grouped, spread, verdicts

_RUNNING = {
    "rate_hz": "Hz",
    "lost": "Lost",
    "p50_ms": "Median ms",
    "p95_ms": "p95 ms",
    "p99_ms": "p99 ms",
    "cpu_ms": "CPU ms, delivered",
    "cpu_offered_ms": "CPU ms, offered",
    "rss_mb": "RSS MB",
}
TABLES = {
    "live": ("Live, from a decoded frame", _RUNNING),
    "emulator": ("On the emulator, from capture", _RUNNING),
    "offline": ("Offline", {"rate_hz": "Frames a second", "wall_ms": "ms", "cpu_ms": "CPU ms"}),
    "appear": ("A new object", {"found_s": "On /objects, s", "named_s": "On /intention, s"}),
    "stops": ("Stops", {"timeout_s": "Timeout, s", "time_s": "Stopped after, s"}),
}
"""For each part, a title and the figures' headings. The targets show all that `start` measures."""


def machine() -> dict[str, object]:
    """Call before measuring, so that `busy_percent` shows only other programs' load."""
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": named[1] if named else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "busy_percent": psutil.cpu_percent(0.5),
        "python": platform.python_version(),
        "onnxruntime": onnxruntime.__version__,
    }


def as_markdown(about: Mapping[str, object], readings: Sequence[Reading]) -> str:
    head = (
        "{cpu}, {cores} cores, {memory_gb} GB, {busy_percent:.0f}% busy beforehand. "
        "Python {python}, ONNX Runtime {onnxruntime} on {provider}.\n"
        "Rounds: {rounds}, of {seconds:g} s live. Usual's YOLO: {yolo}. "
        "A cell is the median (least to most)."
    )
    sections = [head.format(**about), *_part_tables(readings), _target_table(readings)]
    return "\n\n".join(sections)


def as_json(about: Mapping[str, object], readings: Sequence[Reading]) -> str:
    results = {
        **about,
        "readings": [asdict(reading) for reading in readings],
        "targets": [asdict(verdict) for verdict in verdicts(readings)],
    }
    # JSON has no infinity, so what never happened becomes null.
    return json.dumps(json.loads(json.dumps(results), parse_constant=lambda _: None), indent=1)


def _part_tables(readings: Sequence[Reading]) -> Iterator[str]:
    for part, (title, columns) in TABLES.items():
        rows, shares, nodes = [], [], []
        for (case, model), rounds in grouped(readings, part).items():
            for system in rounds:
                cells = [_cell(spread(rounds, system, figure)) for figure in columns]
                rows.append([case, model, system, *cells])
                nodes = [f for f in rounds["ours"][0].figures if f.startswith("share.")]
                cells = [f"{spread(rounds, system, node).median:.0f}" for node in nodes]
                shares.append([case, model, system, *cells])
            for other in [system for system in rounds if system != "ours"]:
                cells = [
                    "" if figure == "lost" else _cell(spread(rounds, "ours", figure, other))
                    for figure in columns
                ]
                rows.append([case, model, f"ours / {other}", *cells])
        if rows:
            yield _table(title, ["Case", "Model", "System", *columns.values()], rows)
        if part == "live" and rows:
            header = ["Case", "Model", "System", *(node.partition(".")[2] for node in nodes)]
            yield _table("Each node's share of the CPU time, live, in %", header, shares)


def _target_table(readings: Sequence[Reading]) -> str:
    rows = [
        [
            verdict.target,
            verdict.case,
            verdict.model,
            _cell(verdict.measured),
            f"{'at least' if verdict.at_least else 'at most'} {verdict.limit:g}",
            "met" if verdict.met else "NOT MET",
        ]
        for verdict in verdicts(readings)
    ]
    return _table("Targets", ["Target", "Case", "Model", "Measured", "Limit", "Verdict"], rows)


def _cell(values: Spread) -> str:
    median, least, most = map(_number, (values.median, values.least, values.most))
    return median if least == most else f"{median} ({least} to {most})"


def _number(value: float) -> str:
    if math.isinf(value):
        return "never"
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    texts = [[re.sub(r"([|\\<`*\[])", r"\\\1", cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in texts)
    return "\n".join([f"### {title}", "", *lines])
