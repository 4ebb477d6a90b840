"""girsdf from a script or a notebook: the stages of `girsdf run`, with no ROS."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.arm.server.watchdog import HeartbeatWatchdog
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.options import OPTIONS, overrides_from
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError, check_choice
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.core.records import Action, Intention, Outline, Pixels, SceneObject
from girsdf_ros.intention.label_checks import Vocabulary, check_scoring_labels
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.intention.pipeline import Step, run_recording
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.recordings.arrays import ArrayRecording
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.view import overlay

__all__ = [
    "Action",
    "HeartbeatWatchdog",
    "Intention",
    "Result",
    "SceneObject",
    "UserError",
    "run",
    "run_frames",
]


class Options(TypedDict, total=False):
    """The options of `girsdf run`. `parameters` is its --set, as in {"fusion.commit_s": 3}."""

    model: str | Path
    detector: str | Path
    device: str
    targets: str | Sequence[str]
    fusion: str | Path
    config: str | Path
    profile: str | Path
    parameters: Mapping[str, object]


class Result:
    """The result for one frame. It holds the frame's pixels, so keep its fields rather than it."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.intention: Intention = step.intention
        self.objects: tuple[SceneObject, ...] = step.scored.objects
        """Every object that could be the target, with its scores."""
        self.outlines: Mapping[int, Outline] = step.scored.outlines
        """With the segmenter: by id, a polygon of x, y rows for each piece of an object."""

    def __repr__(self) -> str:
        meant = overlay.describe(self.intention)
        return f"<Result at {self.intention.time:.3f} s: {meant}; objects {len(self.objects)}>"

    def draw(self) -> Pixels:
        """A new RGB image of the frame, with the gaze map, the boxes and the intention."""
        step, frame = self._step, self._step.frame
        if frame.picture is None:
            image = overlay.backdrop(frame.camera.width, frame.camera.height)
        else:
            image = Scaler()(frame.picture).copy()
        overlay.draw(image, step.gaze_map.image, step.scored, step.intention)
        return np.ascontiguousarray(image[..., ::-1])


def run(source: str | Path, **options: Unpack[Options]) -> Iterator[Result]:
    """A result for each frame of a recording in any format, or of "demo"."""
    settings = _settings(options)
    recording = open_recording(source)
    check_scoring_labels(Vocabulary(settings.gaze_yolo, [recording]))
    return map(Result, run_recording(recording, settings))


def run_frames(
    frames: Iterable[ArrayLike],
    times: ArrayLike,
    gaze: ArrayLike,
    *,
    channels: str,
    scene_camera: str | Path | None = None,
    **options: Unpack[Options],
) -> Iterator[Result]:
    """A result for each of `frames`, which may be an iterator that never holds them all.

    Frames are uint8, (height, width, 3), with `channels` "rgb" or "bgr". `times` has each one's
    capture time in seconds. `gaze` has a row of time, x and y for each sample, on the same clock
    and in the frames' pixels; x and y are NaN where it is lost.
    """
    settings = _settings(options)
    check_scoring_labels(Vocabulary(settings.gaze_yolo))
    lens = expanded(scene_camera) if scene_camera else None
    return map(Result, run_recording(ArrayRecording(frames, times, gaze, channels, lens), settings))


def _settings(options: Options) -> Settings:
    for name in options:
        check_choice("An option", name, Options.__annotations__)
    named = {name: value for name, value in options.items() if name in OPTIONS}
    overrides = overrides_from({}, [], options.get("profile"))
    overrides |= {**options.get("parameters", {}), **overrides_from(named, [])}
    config = options.get("config")
    settings = load_settings(overrides, expanded(config) if config else None)
    # A wrong model is refused at the call, and not only when the first result is asked for.
    fit_to_models(settings)
    return settings
