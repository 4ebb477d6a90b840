from dataclasses import asdict

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import allowed_values, load_settings, spec_of


def parameters(config: options.Config = None, namespace: options.Namespace = "") -> None:
    """List every parameter with its value, meaning and range."""
    for node, values in asdict(load_settings(config=config, namespace=namespace)).items():
        for parameter, value in values.items():
            name = f"{node}.{parameter}"
            typer.echo(f"{name} = {value!r}")
            typer.echo(f"    {spec_of(name).description} ({allowed_values(name)})")
