"""Progress bars, on a terminal only."""

from collections.abc import Iterable


def with_progress[Item](items: Iterable[Item], title: str, total: int | None) -> Iterable[Item]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return track(items, escape(title), total, console=console, transient=True)
