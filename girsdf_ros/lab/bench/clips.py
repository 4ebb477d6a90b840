"""The recordings to measure on: the user's, and some that are made from the demo."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.arm.locator.cards import MARKER_IDS
from girsdf_ros.core.apriltags import find_tags
from girsdf_ros.core.camera import NEON
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.files.paths import cache_folder
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.core.records import Box, Floats, Gaze, Pixels, SceneObject
from girsdf_ros.lab.bench.readings import Clip
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sim.ground_truth import write_gaze
from girsdf_ros.sim.table.sheets import write_lens
from girsdf_ros.sim.table.video import FRAME_RATE_HZ
from girsdf_ros.sources.recordings import Recording, find_recordings, open_recording
from girsdf_ros.sources.recordings.metadata import read_json
from girsdf_ros.sources.scaler import Scaler

DEMO_AT_NEON_SIZE = "demo-neon"
USED_S = 70.0
"""How much of a recording is used. It must outlast the longest live run, start-up included."""
LEAD_IN_S, WAIT_S, SHOWN_S = 1.0, 0.5, 1.7
PHASE_STEP_S = 0.1
"""Each object appears this much later than the last, to vary its phase against the detector."""


def open_clips(sources: Iterable[str]) -> list[Clip]:
    paths = (_demo_at_neon_size() if name == DEMO_AT_NEON_SIZE else name for name in sources)
    recordings = {r.path.resolve(): r for path in paths for r in find_recordings(path)}.values()
    names = Counter(recording.name for recording in recordings)
    return [_clip(r, r.name if names[r.name] == 1 else str(r.path)) for r in recordings]


def _clip(recording: Recording, name: str) -> Clip:
    times: list[float] = []
    for frame in recording.frames():
        if times and frame.time > times[0] + USED_S:
            break
        if frame.picture is None:
            raise UserError(f"{recording.path} has no video; give a recording that has.")
        times.append(frame.time)
        size = frame.camera.width, frame.camera.height
    if len(times) < 2:
        raise UserError(f"{recording.path} is too short to time; give a longer recording.")
    file = recording.path / "recording.json"
    about = read_json(file) if file.is_file() else {}
    simulated = about.get("simulated") is True or about.get("subject") == "simulated"
    title = f"{name}, {size[0]}x{size[1]}{', simulated' * simulated}"
    return Clip(title, recording.path.absolute(), size, np.array(times))


def _demo_at_neon_size() -> Path:
    """The demo, enlarged to Neon's width and cropped to its height. Cached, as encoding is slow."""
    demo = open_recording("demo")
    made_from = b"".join((demo.path / name).read_bytes() for name in ("scene.mp4", "gaze.csv"))
    digest = hashlib.sha256(made_from).hexdigest()[:8]
    path = cache_folder() / f"bench-{digest}" / DEMO_AT_NEON_SIZE
    if path.is_dir():
        return path
    camera = next(demo.frames()).camera
    scale = NEON.width / camera.width
    top = round((camera.height * scale - NEON.height) / 2)
    enlarge = Scaler(NEON.width)
    images = (enlarge(f.picture)[top : top + NEON.height] for f in demo.frames() if f.picture)
    gaze = sum(demo.gaze(), Gaze())
    with whole_or_nothing(path) as folder:
        # A faster preset would leave out the parts of H.264 that make real video slow to decode.
        _write(folder, images, Gaze(gaze.time, gaze.xy * scale - (0, top)), "superfast")
    return path


@dataclass(frozen=True)
class Onset:
    label: str
    box: Box
    time_s: float
    """The time of the first frame that shows the object."""
    end_s: float
    """When gaze moves on."""


def write_appearances(folder: Path) -> list[Onset]:
    """The demo's first frame with its objects painted out. Gaze rests on each empty place in turn,
    and after a while the object appears."""
    still, objects = _demo_still()
    onsets, now_s = [], LEAD_IN_S
    for number, item in enumerate(objects):
        time_s = round((now_s + WAIT_S + number * PHASE_STEP_S) * FRAME_RATE_HZ) / FRAME_RATE_HZ
        now_s = time_s + SHOWN_S
        onsets.append(Onset(item.label, item.box, time_s, now_s))

    length_s = now_s + 1.0
    centres = np.array([np.reshape(onset.box, (2, 2)).mean(axis=0) for onset in onsets])
    gaze = _gaze_at(centres, [onset.end_s for onset in onsets[:-1]], length_s)

    def images() -> Iterator[Pixels]:
        hidden = [onset.box for onset in onsets]
        starts = [0.0, *(onset.time_s for onset in onsets), length_s]
        for shown, count in enumerate(np.diff(np.round(np.array(starts) * FRAME_RATE_HZ))):
            yield from [_painted_out(still, hidden[shown:])] * int(count)

    _write(folder, images(), gaze, "ultrafast")
    return onsets


def write_looks(folder: Path, looks: Sequence[tuple[str, float]]) -> None:
    """The demo's first frame, with gaze at each place for some seconds. A place is an object's
    label, confirm, stop, table or lost; or untagged, which is the cup with the tags painted out."""
    still, objects = _demo_still()
    corners = {item.label: np.reshape(item.box, (2, 2)) for item in objects}
    grey = np.asarray(cv2.cvtColor(still, cv2.COLOR_BGR2GRAY), np.uint8)
    tags = {tag.id: tag.corners for tag in find_tags(grey)}
    corners |= {marker.name.lower(): tags[tag_id] for marker, tag_id in MARKER_IDS.items()}
    corners |= {"table": tags[0], "lost": np.full((1, 2), np.nan), "untagged": corners["cup"]}
    ends_s = np.cumsum([seconds for _, seconds in looks])
    places = np.array([corners[place].mean(axis=0) for place, _ in looks])
    placed = [quad for tag_id, quad in tags.items() if tag_id not in MARKER_IDS.values()]
    untagged = _painted_out(still, [(*quad.min(axis=0), *quad.max(axis=0)) for quad in placed])
    frames_s = np.arange(round(ends_s[-1] * FRAME_RATE_HZ)) / FRAME_RATE_HZ
    images = [
        untagged if looks[i][0] == "untagged" else still for i in ends_s.searchsorted(frames_s)
    ]
    _write(folder, images, _gaze_at(places, ends_s[:-1], ends_s[-1]), "ultrafast")
    write_lens(folder)


def _demo_still() -> tuple[Pixels, tuple[SceneObject, ...]]:
    demo = open_recording("demo")
    picture = next(demo.frames()).picture
    assert picture is not None
    return Scaler()(picture), next(Labels(demo).objects())[1]


def _gaze_at(places: Floats, moves_s: ArrayLike, length_s: float) -> Gaze:
    times = np.arange(0, length_s, 1 / 200)
    jitter = np.random.default_rng(0).normal(0, 3, (len(times), 2))
    return Gaze(times, places[np.asarray(moves_s).searchsorted(times)] + jitter)


def _painted_out(image: Pixels, boxes: Iterable[Box]) -> Pixels:
    margin, shrink = 12, 8
    mask = np.zeros(image.shape[:2], np.uint8)
    for box in boxes:
        x0, y0, x1, y1 = (np.array(box) + np.array([-1, -1, 1, 1]) * margin).clip(0).astype(int)
        mask[y0:y1, x0:x1] = 255
    small, small_mask = (
        cv2.resize(plane, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        for plane in (image, mask)
    )
    filled = cv2.resize(cv2.inpaint(small, small_mask, 3, cv2.INPAINT_TELEA), image.shape[1::-1])
    return np.where(mask[..., None], filled, image).astype(np.uint8)


def _write(folder: Path, images: Iterable[Pixels], gaze: Gaze, preset: str) -> None:
    folder.mkdir()
    write_gaze(folder / "gaze.csv", gaze.time, gaze.xy)
    (folder / "recording.json").write_text('{"simulated": true}\n')
    with av.open(folder / "scene.mp4", "w") as container:
        options = {"preset": preset, "crf": "22", "bf": "0", "g": str(2 * FRAME_RATE_HZ)}
        stream = container.add_stream("libx264", rate=FRAME_RATE_HZ, options=options)
        for number, image in enumerate(images):
            stop_if_signalled()
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).astype(np.uint8, copy=False)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
