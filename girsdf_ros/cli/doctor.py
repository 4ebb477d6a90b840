from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from girsdf_ros.core.errors import UserError
from girsdf_ros.lab.doctor.finding import Finding, examine


def doctor(
    address: Annotated[
        str | None, typer.Argument(help="Also check the glasses at pupil://HOST[:PORT]")
    ] = None,
) -> None:
    """Check the install, ROS, the model cache, the GPU and shared memory, and say what to do."""
    from girsdf_ros.lab.doctor import machine, ros

    checks: dict[str, Callable[[], Finding]] = {
        "Install": machine.install,
        "ROS": ros.round_trip,
        "Shared memory": machine.shared_memory,
        "Model cache": machine.model_cache,
        "GPU": machine.gpu,
    }
    if address is not None:
        checks["Glasses"] = partial(_glasses, address)
    failed = []
    for name, check in checks.items():
        verdict, text = examine(check)
        colour = {"ok": "green", "note": "yellow", "FAIL": "red"}[verdict]
        typer.echo(f"{typer.style(f'{verdict:4}', fg=colour)}  {name:13}  {text}")
        if verdict == "FAIL":
            failed.append(name)
    if failed:
        raise UserError(f"Failed: {', '.join(failed)}. The remedies are above.")


def _glasses(address: str) -> Finding:
    from girsdf_ros.lab.doctor.glasses import glasses
    from girsdf_ros.sources.glasses.address import parse_address

    if not (parsed := parse_address(address)):
        raise UserError("Give the address that the Companion app shows: pupil://192.168.1.20.")
    return glasses(parsed)
