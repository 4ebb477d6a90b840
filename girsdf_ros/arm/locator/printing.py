"""The cards as a PDF, a page each, at true scale."""

import math
from collections.abc import Iterator
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from girsdf_ros.arm.locator.cards import MARKER_CARD_M, TAG_CARD, marker_card, tag_card
from girsdf_ros.arm.locator.layout import Layout
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.records import Pixels

PAGE_MM = (210.0, 279.0)
"""As wide as A4 and as tall as Letter, so that neither has to shrink it."""
CARD_MIDDLE_MM = (105.0, 150.0)
RULER_MM, RULER_AT_MM = 150, (30, 38)
MM_PER_INCH = 25.4
MARKER_USES = {
    Marker.CONFIRM: "After a commit, the wearer looks here to let the arm move.",
    Marker.STOP: "The wearer looks here to stop the arm. It is no hardware emergency stop.",
}


def write_pdf(path: Path, layout: Layout) -> int:
    """Returns the number of pages."""
    with PdfPages(path, metadata={"Title": "girsdf tags", "CreationDate": None}) as pdf:
        for page in pages(layout):
            pdf.savefig(page)
        return pdf.get_pagecount()


def pages(layout: Layout) -> Iterator[Figure]:
    for tag_id, place in layout.tags.items():
        advice = (
            f"Its centre goes at x = {1000 * place.x:.0f} mm, y = {1000 * place.y:.0f} mm in "
            f"{layout.frame}.\n{_turning(place.yaw)}\n"
            f"The black square is {1000 * layout.tag_size:g} mm wide. Tape the card down flat."
        )
        yield _page(tag_card(tag_id), TAG_CARD * layout.tag_size, f"Tag {tag_id}", advice)
    for marker, use in MARKER_USES.items():
        advice = (
            f"{use}\nLay it where the wearer sees it easily, 5 cm or more from any object\n"
            "and a hand's length from the other marker. Its place need not be measured."
        )
        title = f"{marker.name.capitalize()} marker"
        yield _page(marker_card(marker), MARKER_CARD_M, title, advice)


def _turning(yaw: float) -> str:
    if not yaw:
        return "Its +x and +y marks point as the arm's axes do."
    return f"Its +x mark points {math.degrees(yaw):g}° anticlockwise from the arm's x axis."


def _page(card: Pixels, side_m: float, title: str, advice: str) -> Figure:
    width, height = PAGE_MM
    figure = Figure((width / MM_PER_INCH, height / MM_PER_INCH))
    page = figure.add_axes((0, 0, 1, 1))
    page.set_axis_off()
    side = 1000 * side_m
    left, bottom = (middle - side / 2 for middle in CARD_MIDDLE_MM)
    extent = (left, left + side, bottom, bottom + side)
    page.imshow(card, extent=extent, interpolation="none", aspect="auto")
    page.add_patch(Rectangle((left, bottom), side, side, fill=False, ls="--", lw=0.4, ec="grey"))
    page.text(20, 263, title, size=15, weight="bold")
    page.text(20, 259, advice, size=9.5, va="top", parse_math=False)

    x, y = RULER_AT_MM
    page.hlines(y, x, x + RULER_MM, "black", lw=0.6)
    for mark in range(0, RULER_MM + 1, 10):
        page.vlines(x + mark, y, y + 3, "black", lw=0.6)
        page.text(x + mark, y + 4, str(mark), size=7, ha="center")
    check = f"Print at 100% (actual size) on matt paper. This line must measure {RULER_MM} mm."
    page.text(width / 2, y - 7, f"{check}\nCut along the dashes.", size=9.5, ha="center", va="top")
    page.set(xlim=(0, width), ylim=(0, height))
    return figure
