from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing


def tags(
    out: Annotated[Path, typer.Option(help="The PDF to write")] = Path("tags.pdf"),
    layout: Annotated[
        Path | None, typer.Option(help="Your table's YAML, as given to locator.layout")
    ] = None,
) -> None:
    """Make the cards to print: tags for the table, and the confirm and stop markers."""
    from girsdf_ros.arm.locator.layout import load_layout
    from girsdf_ros.arm.locator.printing import write_pdf

    if out.suffix.lower() != ".pdf":
        raise UserError(f"{out} would hold a PDF; give --out a name that ends in .pdf.")
    table = load_layout(layout or "")
    with whole_or_nothing(out) as draft:
        pages = write_pdf(draft, table)
    typer.echo(f"{out}: {pages} pages. Print them at 100%, and check the ruler line on each.")
