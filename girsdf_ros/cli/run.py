from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.common.configuration import load_settings
from girsdf_ros.common.errors import UserError
from girsdf_ros.common.progress import with_progress
from girsdf_ros.common.settings import Settings

if TYPE_CHECKING:
    from girsdf_ros.eye_tracker.recordings import Recording
    from girsdf_ros.pipeline import Step


RECORDING_FILES = ("gaze.csv", "objects.csv", "prompts.csv", "trials.csv", "scene.mp4")


def run(
    context: typer.Context,
    sources: Annotated[list[str], typer.Argument(help="Recordings, folders of them, or demo")],
    out: Annotated[Path, typer.Option(help="A .csv, or a folder for one CSV a recording")],
    video: Annotated[Path | None, typer.Option(help="Also draw the result, as an .mp4")] = None,
    model: options.Model = None,
    detector: options.Detector = None,
    device: options.Device = None,
    targets: options.Targets = None,
    fusion: options.Fusion = None,
    config: options.Config = None,
    profile: options.Profile = None,
    assignments: options.Set = None,
) -> None:
    """Work out the intention in every frame of a recording, offline."""
    from girsdf_ros.common.parallel import map_in_processes
    from girsdf_ros.eye_tracker.recordings import find_recordings

    settings = load_settings(options.overrides(context), config)
    recordings = [recording for source in sources for recording in find_recordings(source)]
    tables = _table_paths(out, [recording.name for recording in recordings])
    if video and len(recordings) > 1:
        raise UserError(f"--video draws one recording, not {len(recordings)}; run them one by one.")

    folders = {recording.path.resolve() for recording in recordings}
    for path in filter(None, [*tables, video]):
        if path.name in RECORDING_FILES and path.resolve().parent in folders:
            raise UserError(f"{path} would be read as part of the recording; choose another name.")
    if settings.gaze_yolo.detector != load_settings().gaze_yolo.detector:
        # A recording without video would never load it, and so hide the mistake.
        from girsdf_ros.gaze_yolo.detectors import open_detector

        open_detector(settings.gaze_yolo.detector, settings.gaze_yolo.device)

    alone = len(recordings) == 1
    work = partial(_write_results, settings, video, alone)
    summaries = map_in_processes(work, list(zip(recordings, tables, strict=True)))
    for summary in summaries:
        typer.echo(summary)


def _write_results(
    settings: Settings, video: Path | None, show_progress: bool, job: "tuple[Recording, Path]"
) -> str:
    from girsdf_ros.common.intention_table import intention_table
    from girsdf_ros.pipeline import run_recording
    from girsdf_ros.viewer.annotated_video import annotated_video

    recording, table = job
    steps: Iterable[Step] = run_recording(recording, settings)
    if show_progress:
        steps = with_progress(steps, recording.name, recording.frame_count)
    frames, commits = 0, set()
    with ExitStack() as outputs:
        add_row = outputs.enter_context(intention_table(table))
        add_frame = outputs.enter_context(annotated_video(video)) if video else None
        for step in steps:
            add_row(step.intention)
            if add_frame:
                add_frame(step.frame, step.gaze_map.image, step.scored, step.intention)
            frames += 1
            commits.add(step.intention.commit_id)
    return f"{table}: frames {frames}, commits {len(commits - {0})}"


def _table_paths(out: Path, names: list[str]) -> list[Path]:
    if out.suffix.lower() == ".csv":
        if len(names) > 1:
            raise UserError(f"{len(names)} recordings do not fit one CSV; give --out a folder.")
        return [out]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UserError(f"{count} recordings are named {name}; rename one, or run them one by one.")
    return [out / f"{name}.csv" for name in names]
