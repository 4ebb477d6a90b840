"""The stages of the two baselines, over full-size images. docs/figures.md describes both.

Pairing, the gaze head, the networks' sessions and fusion are the product's own. Whatever a
baseline's description leaves open is done the cheap way, so that a ratio never flatters us.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from girsdf_ros.core.config.settings import EyeTrackerSettings, Settings
from girsdf_ros.core.geometry import fit_size, warp_points
from girsdf_ros.core.records import (
    AlignedGaze,
    Floats,
    FrameInfo,
    Gaze,
    GazeMap,
    HeadMotion,
    Pixels,
    Scene,
    SceneObject,
    ScoredObjects,
)
from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
from girsdf_ros.intention.labels import rival_filter, target_filter
from girsdf_ros.intention.objects.detectors import open_detector
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scorers.dwell import held_objects
from girsdf_ros.intention.scorers.scorer import Sighting
from girsdf_ros.lab.bench import nano
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.sources.source import Frame

LEAST_MATCHES = 8
Finder = Callable[[Pixels], Detections]
"""From a full-size image to boxes in its pixels."""


class FullSizePairing:
    def __init__(self, settings: EyeTrackerSettings) -> None:
        self.gaze = Pairing(settings)
        self._to_bgr = Scaler()

    def pair(self, frame: Frame, source_time: float) -> Scene:
        assert frame.picture is not None
        scene = self.gaze.pair(replace(frame, picture=None), source_time, live=False)
        return replace(scene, image=self._to_bgr(frame.picture))


class FeatureAlignment:
    """Eq. 1 by OpenCV's default 500 ORB features, found once a frame, and RANSAC."""

    def __init__(self, window_s: float, scale: float) -> None:
        self._window_s, self._scale = window_s, scale
        self._orb = cv2.ORB.create()
        self._matcher = cv2.BFMatcher(cv2.NORM_HAMMING)
        self._previous: FrameInfo | None = None
        self._features: tuple[Floats, np.ndarray | None] = np.empty((0, 2)), None
        self._frames: list[tuple[float, Floats]] = []

    def step(self, scene: Scene) -> AlignedGaze:
        assert scene.image is not None
        info, step = scene.info, self._from_previous(scene.image)
        start = info.time - self._window_s
        earlier = self._frames if info.follows(self._previous) else []
        self._frames = [(time, step @ so_far) for time, so_far in earlier if time > start]
        self._frames.append((info.time, np.eye(3)))
        self._previous = info

        motion = HeadMotion(*map(np.array, zip(*self._frames, strict=True)))
        gaze = scene.gaze.between(start, info.time)
        own_frame = motion.time.searchsorted(gaze.time).clip(max=len(motion.time) - 1)
        gaze = Gaze(gaze.time, warp_points(gaze.xy, motion.to_present[own_frame]))
        return AlignedGaze(info, gaze, scene.gaze_rate_hz, self._window_s, motion)

    def _from_previous(self, image: Pixels) -> Floats:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        if self._scale != 1:
            grey = cv2.resize(grey, None, fx=self._scale, fy=self._scale)
        keypoints, descriptors = self._orb.detectAndCompute(grey, None)
        points = np.array([keypoint.pt for keypoint in keypoints]) / self._scale
        old_points, old_descriptors = self._features
        self._features = points, descriptors
        if old_descriptors is None or min(len(old_points), len(points)) < LEAST_MATCHES:
            return np.eye(3)
        matches = self._matcher.match(old_descriptors, descriptors)
        # Among the better half there are so few false matches that RANSAC ends early.
        matches = sorted(matches, key=lambda match: match.distance)[: len(matches) // 2]
        old, new = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
        homography, _ = cv2.findHomography(old_points[old], points[new], cv2.RANSAC)
        return np.eye(3) if homography is None else np.asarray(homography, dtype=float)


def summed_map(aligned: AlignedGaze, settings: Settings) -> GazeMap:
    """Eq. 2-3 as written, a full-size image a sample, but in single precision and in place."""
    info, sigma_deg = aligned.info, settings.gaze_map.sigma_deg
    total = np.zeros((info.height, info.width), np.float32)
    image = np.empty_like(total)
    for xy in aligned.gaze.tracked().xy:
        # Clipped at 6 sigmas, since arithmetic on the tails' denormal numbers is very slow.
        across, down = (
            -0.5 * ((np.arange(side) - centre) / info.pixels(sigma_deg)).clip(-6, 6) ** 2
            for side, centre in zip((info.width, info.height), xy, strict=True)
        )
        np.add(across.astype(np.float32), down.astype(np.float32)[:, None], out=image)
        total += np.exp(image, out=image)
    return GazeMap(aligned, _grey_levels(total, aligned, 1.0), sigma_deg)


def blurred_map(aligned: AlignedGaze, settings: Settings) -> GazeMap:
    """A dot for each sample, blurred; at the network's size rather than the scene's."""
    info, sigma_deg = aligned.info, settings.gaze_map.sigma_deg
    width, height = fit_size(info.width, info.height, settings.gaze_map.size)
    x, y = (aligned.gaze.tracked().xy * width / info.width).T
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    dots = np.zeros((height, width), np.float32)
    np.add.at(dots, (y[inside].astype(int), x[inside].astype(int)), 1)
    sigma = info.pixels(sigma_deg) * width / info.width
    blurred = cv2.GaussianBlur(dots, (0, 0), sigma)
    return GazeMap(aligned, _grey_levels(blurred, aligned, 2 * np.pi * sigma**2), sigma_deg)


def _grey_levels(total: np.ndarray, aligned: AlignedGaze, to_unit_peak: float) -> Pixels:
    gain = to_unit_peak * 255 / (aligned.gaze_rate_hz * aligned.window_s)
    return np.asarray(cv2.convertScaleAbs(total, alpha=gain), np.uint8)


def _shrunk(image: Pixels, long_side: int) -> Pixels:
    size = fit_size(image.shape[1], image.shape[0], long_side)
    return np.asarray(cv2.resize(image, size), np.uint8)


def _at_full_size(found: Detections, small: Pixels, image: Pixels) -> Detections:
    return replace(found, boxes=found.boxes * image.shape[1] / small.shape[1])


def _at_size(
    detector: Callable[[Pixels, float], Detections], long_side: int, settings: Settings
) -> Finder:
    def find(image: Pixels) -> Detections:
        small = _shrunk(image, long_side)
        return _at_full_size(detector(small, settings.gaze_yolo.min_score), small, image)

    return find


def our_detector(settings: Settings) -> Finder:
    """The same detector as our graph's, at the same input size."""
    detector = open_detector(settings.gaze_yolo.detector, settings.gaze_yolo.device)
    return _at_size(detector, settings.eye_tracker.image_size, settings)


def nano_yolo(settings: Settings, yolo: str) -> Finder:
    if not yolo:
        return _at_size(nano.NanoYolo(settings.gaze_yolo.device), nano.SIZE, settings)
    detector = open_detector(yolo, settings.gaze_yolo.device)
    return lambda image: detector(image, settings.gaze_yolo.min_score)


class EveryFrame:
    """A network on every frame, and no tracker: as in the paper, each class keeps its best box."""

    def __init__(self, settings: Settings, open_finder: Callable[[], Finder]) -> None:
        self._settings = own = settings.gaze_yolo
        self._is_target, self._competes = target_filter(own.targets), rival_filter(own.targets)
        self._ids: dict[str, int] = {}
        if own.model in SCORERS:
            self._find, self._head = open_finder(), SCORERS[own.model](own)
        else:
            self._network = GazeYoloNetwork(own.model, own.device)

    def step(self, scene: Scene, gaze_map: GazeMap) -> ScoredObjects:
        assert scene.image is not None
        if self._settings.model in SCORERS:
            objects = self._head(list(self._best(self._find(scene.image)).values()), gaze_map)
        else:
            objects = self._gaze_yolo(scene.image, gaze_map)
        return ScoredObjects.of(objects, self._is_target, gaze_map.aligned)

    def _gaze_yolo(self, image: Pixels, gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        small = _shrunk(image, self._network.card.size)
        small_map = np.asarray(cv2.resize(gaze_map.image, small.shape[1::-1]), np.uint8)
        found = self._network(small, small_map, self._settings.min_score)
        best = self._best(_at_full_size(found.detections, small, image))
        held = held_objects(list(best.values()), gaze_map.aligned, self._settings.gaze_error_deg)
        view, grasp = found.view.tolist(), found.grasp.tolist()
        return tuple(
            SceneObject(item.id, item.label, item.box, view[row], grasp[row], on)
            for (row, item), on in zip(best.items(), held.tolist(), strict=True)
        )

    def _best(self, found: Detections) -> dict[int, Sighting]:
        """The best box of each class, keyed by its row in `found`."""
        rows = {found.labels[row]: row for row in found.scores.argsort().tolist()}
        return {
            row: Sighting(
                self._ids.setdefault(label, len(self._ids)),
                label,
                tuple(found.boxes[row].tolist()),
                score=float(found.scores[row]),
            )
            for label, row in rows.items()
            if self._competes(label)
        }


@dataclass(frozen=True)
class Baseline:
    alignment_scale: float
    draw_map: Callable[[AlignedGaze, Settings], GazeMap]
    open_finder: Callable[[Settings, str], Finder]
    """Given the path of the user's YOLO, which may be empty."""

    def alignment(self, settings: Settings) -> FeatureAlignment:
        return FeatureAlignment(settings.gaze_alignment.window_s, self.alignment_scale)

    def network(self, settings: Settings, yolo: str) -> EveryFrame:
        return EveryFrame(settings, lambda: self.open_finder(settings, yolo))


BASELINES = {
    "usual": Baseline(0.5, blurred_map, nano_yolo),
    "paper": Baseline(1.0, summed_map, lambda settings, _: our_detector(settings)),
}
