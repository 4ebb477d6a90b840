"""The `girsdf` command. Subcommands import what they need when called, to keep --help quick."""

import signal
import sys

import typer

from girsdf_ros.errors import UserError, one_line

app = typer.Typer(
    help="Which object a wearer of eye-tracking glasses means, and whether to grasp it.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    # Unwinding as for Ctrl-C removes unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(app(standalone_mode=False))
    except (UserError, OSError, typer.TyperException) as error:
        sys.exit(f"girsdf: {one_line(error)}")
