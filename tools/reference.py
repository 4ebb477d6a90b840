"""Writes docs/reference/parameters.md from the nodes' docstrings and the parameters' definitions.

python -m tools.reference
"""

import ast
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from girsdf_ros.core.config.loading import allowed_values, load_settings, spec_of
from girsdf_ros.core.config.options import OPTIONS

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "reference" / "parameters.md"
INTRODUCTION = """\
# Topics and parameters

<!-- Made by `python -m tools.reference`; edit the nodes' docstrings and settings.py instead. -->

Names are relative, so `--namespace` and `--remap` work. The files in [`msg/`](../../msg) and
[`action/`](../../action) describe each field. Pixel coordinates are in the full-size scene.

## Setting a parameter

Each of these overrides those before it:

1. The defaults, in [`config/girsdf.yaml`](../../config/girsdf.yaml).
2. `--config FILE`, in the same format, with only what differs.
3. `--profile FILE`, [a wearer's calibration](pretrained.md#a-wearers-profile).
4. `--set fusion.commit_s=3`, and options such as `--detector`.

Parameters are fixed once a node has started. `girsdf parameters --config FILE --namespace lab`
shows what a graph will get.

A file's sections match nodes as in ROS, and later ones win: `/**/fusion` applies in any namespace,
`/lab/fusion` only in `lab`, and `/**` to every node with that parameter. Unlike in ROS, a bare
`fusion` is also the default in every namespace, and `ros__parameters` may be left out. `demo`, the
offline commands and the Python API read the file as a graph without a namespace does.

Sections for other namespaces or other people's nodes are skipped, but a misspelt name of ours is an
error. Set simulated time with `--use-sim-time`, and not in the file."""


def reference() -> str:
    return "\n".join(_lines()) + "\n"


def _lines() -> Iterator[str]:
    yield INTRODUCTION
    options = {parameter: name.replace("_", "-") for name, parameter in OPTIONS.items()}
    for node, values in asdict(load_settings()).items():
        # Parsed and not imported, so that this needs no ROS.
        source = (ROOT / "girsdf_ros" / "nodes" / f"{node}.py").read_text()
        summary, _, contract = str(ast.get_docstring(ast.parse(source))).partition("\n\n")
        summary = summary.removeprefix(f"{node}: ")
        yield f"\n## `{node}`\n\n{summary[0].upper()}{summary[1:]}\n\n```text\n{contract}\n```\n"
        yield "| Parameter | Default | Meaning | Values |\n|---|---|---|---|"
        for parameter, value in values.items():
            name = f"{node}.{parameter}"
            option = f", `--{options[name]}`" if name in options else ""
            default = str(value).lower() if isinstance(value, bool) else value
            cells = f"`{parameter}`{option}", default, spec_of(name).description
            yield f"| {' | '.join(map(str, cells))} | {allowed_values(name)} |"


if __name__ == "__main__":
    PAGE.write_text(reference())
