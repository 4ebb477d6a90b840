import re
from itertools import pairwise
from urllib.parse import urlsplit

from test.docs.pages import PAGES, ROOT, each, inline, tokens


def links(page):
    """The file and anchor of each link or picture within the project."""
    for token in inline(page, "link_open", "image"):
        address = urlsplit(token.attrs.get("href") or token.attrs["src"])
        if not address.scheme:
            yield (page.parent / (address.path or page.name)).resolve(), address.fragment


def anchors(page):
    """As GitHub makes them from headings."""
    titles = [b.content for a, b in pairwise(tokens(page)) if a.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path.name


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {path for path, _ in links(readme)}


def test_every_picture_is_shown_on_a_page():
    shown = {path for page in PAGES for path, _ in links(page)}
    assert {path for path in (ROOT / "docs").rglob("*") if path.is_file()} <= shown
