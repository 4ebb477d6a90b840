"""Writes docs/reference.md from the nodes' docstrings and the parameters' definitions.

python -m tools.reference
"""

import ast
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from girsdf_ros.core.config.loading import allowed_values, load_settings, spec_of
from girsdf_ros.core.config.options import OPTIONS

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "reference.md"
INTRODUCTION = """\
# Topics and parameters

<!-- Made by `python -m tools.reference`; edit the nodes' docstrings and settings.py instead. -->

Names are relative, so `--namespace` and `--remap` work. The files in [`msg/`](../msg) and
[`action/`](../action) describe each field. Every node also reports on
[`/diagnostics`](view.md#diagnostics). Every pixel coordinate is in the full-size scene.

## Setting a parameter

Later ones of these win:

1. The defaults, in [`config/girsdf.yaml`](../config/girsdf.yaml).
2. `--config FILE`, in the same format, with only what differs.
3. `--profile FILE`, [a wearer's](pretrained.md#a-wearers-profile).
4. `--set fusion.commit_s=3`, and options such as `--detector`.

One with an option has a launch argument too: `--graph-id lab` is `graph_id:=lab`. A launch takes
the others by `config:=FILE`. Parameters are fixed once a node has started. Windows and thresholds
are in seconds and degrees, so they hold for other cameras and rates. `girsdf parameters` lists them
in the terminal.

## Sections of a parameter file

A section reaches the nodes that ROS would give it to, and a later section wins over an earlier one.

| Section | Reaches |
|---|---|
| `/**/fusion` | `fusion` in any namespace |
| `/lab/fusion`, or `fusion` nested under `lab` | `fusion` in the namespace `lab` only |
| `/fusion` | `fusion` without a namespace only |
| `/*/fusion` | `fusion` in any namespace of one part |
| `/**`, `/lab/**`, `/lab/*` | Each node there that has the parameter |
| `fusion` | As `/fusion`. Unlike in ROS, it is also the default in any other namespace |

The namespace is that of `--namespace`, `--remap __ns:=/NAME` or the launch. `demo`, the offline
commands and the Python API read the file as a graph without one does.
`girsdf parameters --config FILE --namespace lab` shows what a graph will get.

The `ros__parameters` line may be left out. Sections for other namespaces and other people's nodes
are skipped, and named in one line. A misspelt node or parameter of ours is an error. Simulated time
is set by `--use-sim-time` or `use_sim_time:=`, and not by the file."""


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
