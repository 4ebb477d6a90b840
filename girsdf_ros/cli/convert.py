from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.progress import with_progress


def convert(
    source: Annotated[str, typer.Argument(help="A recording, or demo")],
    out: options.NewBag,
) -> None:
    """Write a recording as a rosbag2."""
    from girsdf_ros.lab.conversion import write_bag
    from girsdf_ros.lab.dataset.labels import Labels
    from girsdf_ros.lab.labelling.prompts import PROMPTS
    from girsdf_ros.sources.bags.writer import describe, refuse_existing
    from girsdf_ros.sources.recordings import open_recording

    refuse_existing(out)
    recording = open_recording(source)
    frames = with_progress(recording.frames(), recording.name, recording.frame_count)
    names = ("trials.csv", "objects.csv", "recording.json", PROMPTS)
    labels = filter(Path.is_file, (Labels(recording).folder / name for name in names))
    typer.echo(f"{out}: {describe(write_bag(frames, recording.gaze(), out, labels))}")
