"""Runs the pipeline with several settings in one pass, sharing each stage that they agree on.

Every variant reads its frame before any reads the next. So an iterator is shared between n readers
simply by repeating each of its items n times.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from girsdf_ros.core.config.settings import GazeYoloSettings, Settings
from girsdf_ros.intention import pipeline
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scoring import open_model
from girsdf_ros.sources.recordings import Recording

if TYPE_CHECKING:
    from girsdf_ros.intention.finder import ObjectFinder

Streams = list[Iterator[Any]]
"""One for each variant. Variants that have agreed so far have the same iterator."""


def run_side_by_side(
    recording: Recording, variants: Sequence[Settings], sightings: Path
) -> Iterator[tuple[pipeline.Step, ...]]:
    """For each frame, a step for each variant.

    The variants must have been through `fit_to_models`, and agree on the detector. What it finds is
    kept in the file `sightings`, so that a later pass need not run it again.
    """

    @cache
    def open_finder() -> "ObjectFinder":
        from girsdf_ros.lab.evaluation.shared_finder import SharedFinder

        settings = next(s.gaze_yolo for s in variants if s.gaze_yolo.model in SCORERS)
        return SharedFinder(settings, sightings)

    def score(frames: Iterator[Any], settings: GazeYoloSettings) -> Iterator[Any]:
        return pipeline.score_objects(frames, open_model(settings, False, open_finder))

    streams: Streams = [recording.steps()] * len(variants)
    streams = _shared(pipeline.pair_with_gaze, streams, [s.eye_tracker for s in variants])
    streams = _shared(pipeline.align_gaze, streams, [s.gaze_alignment for s in variants])
    streams = _shared(pipeline.map_gaze, streams, [s.gaze_map for s in variants])
    streams = _shared(score, _in_background(streams), [s.gaze_yolo for s in variants])
    streams = _shared(pipeline.fuse, streams, [s.fusion for s in variants])
    yield from zip(*_for_each_reader(streams), strict=True)


def _shared(
    stage: Callable[[Iterator[Any], Any], Iterator[Any]],
    inputs: Streams,
    settings: Sequence[Hashable],
) -> Streams:
    """Runs the stage once for each distinct pair of input and settings."""
    pairs = list(zip(inputs, settings, strict=True))
    distinct = list(dict.fromkeys(pairs))
    copies = _for_each_reader([stream for stream, _ in distinct])
    outputs = {pair: stage(copy, pair[1]) for pair, copy in zip(distinct, copies, strict=True)}
    return [outputs[pair] for pair in pairs]


def _in_background(streams: Streams) -> Streams:
    """One thread makes all the streams, since they share their earlier stages."""
    distinct = list(dict.fromkeys(streams))
    rows = pipeline.in_background(zip(*distinct, strict=True), lambda row: row[0][0])
    rows = _repeated(rows, len(distinct))
    columns = {stream: map(itemgetter(n), rows) for n, stream in enumerate(distinct)}
    return [columns[stream] for stream in streams]


def _for_each_reader(streams: Streams) -> Streams:
    repeated = {stream: _repeated(stream, readers) for stream, readers in Counter(streams).items()}
    return [repeated[stream] for stream in streams]


def _repeated(items: Iterator[Any], times: int) -> Iterator[Any]:
    return items if times == 1 else (item for item in items for _ in range(times))
