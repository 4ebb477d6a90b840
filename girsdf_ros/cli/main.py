"""The `girsdf` command. Subcommands import what they need when called, to keep --help quick."""

import sys
from importlib import import_module

import typer

from girsdf_ros.core.errors import UserError, lacks_room, no_room, one_line
from girsdf_ros.core.processes.interruption import interruptible
from girsdf_ros.core.processes.threads import use_single_threads

# Each is the function of that name in cli/NAME.py. --help lists them in this order.
COMMANDS = (
    "demo",
    "bringup",
    "arm",
    "run",
    "convert",
    "record",
    "simulate",
    "label",
    "train",
    "calibrate",
    "evaluate",
    "emulate",
    "tags",
    "doctor",
    "bench",
    "parameters",
)

app = typer.Typer(
    help="Which object a wearer of eye-tracking glasses means, and whether to grasp it.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"girsdf_ros.cli.{name}"), name))


def main() -> None:
    use_single_threads()
    try:
        with interruptible():
            sys.exit(app(sys.argv[1:] or ["--help"], prog_name="girsdf", standalone_mode=False))
    except KeyboardInterrupt:
        sys.exit(130)
    except typer.TyperException as error:
        message = error.format_message()
        sys.exit(f"girsdf: {message}{'' if message.endswith(('.', '?')) else '.'} See --help.")
    except (UserError, OSError) as error:
        if isinstance(error, OSError) and lacks_room(error):
            sys.exit(f"girsdf: {no_room(error.filename or 'the output or a temporary file')}")
        sys.exit(f"girsdf: {one_line(error)}")
