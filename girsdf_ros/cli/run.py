from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.progress import with_progress

if TYPE_CHECKING:
    from girsdf_ros.intention.pipeline import Step
    from girsdf_ros.sources.recordings import Recording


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
    from girsdf_ros.core.processes.parallel import map_in_processes
    from girsdf_ros.intention.label_checks import Vocabulary, check_scoring_labels
    from girsdf_ros.intention.model_settings import fit_to_models
    from girsdf_ros.sources.recordings import try_recordings

    settings = load_settings(options.overrides(context), config)
    fit_to_models(settings)
    recordings, faults = try_recordings(sources)
    if not recordings:
        raise _failure(faults, len(faults))
    total = len(recordings) + len(faults)
    tables = _table_paths(out, [recording.name for recording in recordings], total)
    if video and total > 1:
        raise UserError(f"--video draws one recording, not {total}; run them one by one.")

    folders = {recording.path.resolve() for recording in recordings}
    for path in filter(None, [*tables, video]):
        if path.name in RECORDING_FILES and path.resolve().parent in folders:
            raise UserError(f"{path} would be read as part of the recording; choose another name.")
    if settings.gaze_yolo.detector != load_settings().gaze_yolo.detector:
        # Check the detector now, since a recording without video would never load it.
        from girsdf_ros.intention.objects.detectors import open_detector

        open_detector(settings.gaze_yolo.detector, settings.gaze_yolo.device)

    check_scoring_labels(Vocabulary(settings.gaze_yolo, recordings))

    work = partial(_attempt, settings, video, len(recordings) == 1)
    outcomes = map_in_processes(work, list(zip(recordings, tables, strict=True)))
    for recording, outcome in zip(recordings, outcomes, strict=True):
        if isinstance(outcome, UserError):
            faults[recording.path] = outcome
        else:
            typer.echo(outcome)
    if faults:
        raise _failure(faults, total)


def _failure(faults: dict[Path, UserError], total: int) -> UserError:
    """Prints each cause and returns a summary. If all failed for one cause, returns that error."""
    by_cause = defaultdict(list)
    for path, fault in faults.items():
        by_cause[one_line(fault)].append(str(path))
    if len(faults) == total and len(by_cause) == 1:
        return next(iter(faults.values()))
    for cause, paths in by_cause.items():
        typer.echo(f"girsdf: left out {', '.join(paths)}: {cause}", err=True)
    return UserError(f"{len(faults)} of the {total} recordings gave no result; see above.")


def _attempt(
    settings: Settings, video: Path | None, show_progress: bool, job: "tuple[Recording, Path]"
) -> str | UserError:
    """Returns an error instead of raising it, so that the other recordings still run."""
    try:
        return _write_results(settings, video, show_progress, *job)
    except UserError as fault:
        return fault


def _write_results(
    settings: Settings, video: Path | None, show_progress: bool, recording: "Recording", table: Path
) -> str:
    from girsdf_ros.core.files.intention_table import intention_table
    from girsdf_ros.intention.pipeline import run_recording
    from girsdf_ros.view.annotated_video import annotated_video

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


def _table_paths(out: Path, names: list[str], total: int) -> list[Path]:
    if out.suffix.lower() == ".csv":
        if total > 1:
            raise UserError(f"{total} recordings do not fit one CSV; give --out a folder.")
        return [out]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UserError(f"{count} recordings are named {name}; rename one, or run them one by one.")
    return [out / f"{name}.csv" for name in names]
