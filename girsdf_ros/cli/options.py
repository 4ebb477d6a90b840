"""Options that several commands share. Their help is the parameter's own description."""

from pathlib import Path
from typing import Annotated, Any

import typer

from girsdf_ros.core.config.loading import spec_of
from girsdf_ros.core.config.options import OPTIONS, overrides_from


def _option(name: str) -> Any:
    spec = spec_of(OPTIONS[name])
    return typer.Option(help=spec.description, metavar="|".join(spec.choices) or None)


Source = Annotated[str | None, _option("source")]
Loop = Annotated[bool | None, _option("loop")]
Transport = Annotated[str | None, _option("transport")]
SceneCamera = Annotated[str | None, _option("scene_camera")]
Live = Annotated[bool | None, _option("live")]
Model = Annotated[str | None, _option("model")]
Detector = Annotated[str | None, _option("detector")]
Device = Annotated[str | None, _option("device")]
Targets = Annotated[str | None, _option("targets")]
Fusion = Annotated[str | None, _option("fusion")]
Arm = Annotated[str | None, _option("arm")]
View = Annotated[bool | None, _option("view")]
GraphId = Annotated[str | None, _option("graph_id")]
Config = Annotated[
    Path | None, typer.Option(help="A YAML file of parameters that differ from the defaults")
]
Profile = Annotated[Path | None, typer.Option(help="A wearer's profile, from `girsdf calibrate`")]
Namespace = Annotated[str, typer.Option(help="The ROS namespace of the graph")]
NewBag = Annotated[Path, typer.Option(help="The bag's folder, which must not exist")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NODE.PARAMETER=VALUE", help="Change any one parameter"),
]


def overrides(context: typer.Context) -> dict[str, object]:
    """The parameters that the running command's options change."""
    given = {name: value for name, value in context.params.items() if name in OPTIONS}
    assignments = list(context.params.get("assignments") or ())
    return overrides_from(given, assignments, context.params.get("profile"))
