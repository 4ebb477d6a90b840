"""Estimates one object's position, size and uncertainty from its boxes over time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from girsdf_ros.arm.limits import UNSURE_M
from girsdf_ros.arm.locator.changes import Appearance
from girsdf_ros.arm.locator.fitting import Fit, fit_box, outline_support, stand, yaws
from girsdf_ros.arm.locator.layout import Kind
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.locator.shapes import SHAPES
from girsdf_ros.arm.locator.tags import TagSighting
from girsdf_ros.arm.matching import distance_on_table
from girsdf_ros.arm.records import LocatedObject, yaw_axes
from girsdf_ros.core.records import Box, Floats, SceneObject

BOX_ERROR_DEG, BOX_ERROR_SHARE = 0.2, 0.01
SHAPE_ERROR_M = 0.003
CUT_PX, CUT_SLACK_M = 3, 0.015
SMALLEST_M, FARTHEST_M = 0.03, 2.0
WORST_MISFIT = 20.0
MOVED_M = 0.025
SMOOTHING = 0.3
"""The weight of a new fit whose variance equals the estimate's. Five fits come each second."""
POORER = 3.0
"""A fit with this many times the estimate's variance is ignored, unless it disagrees."""
OUTLINE_WEIGHT = 60.0


class Estimate:
    def __init__(self, kinds: Sequence[Kind], table_z: float) -> None:
        self._kinds, self._table_z = kinds, table_z
        self._fits: dict[Kind, Fit] = {}
        self._support: dict[Kind, Floats] = {}
        self._scatter = self._pose_variance = 0.0
        self._points: Floats | None = None
        self.located: LocatedObject | None = None
        self.appearance = Appearance()
        self.box: Box = (0, 0, 0, 0)
        """The detector's box at `seen_at`."""
        self.seen_at = self.measured_at = self.examined_at = -math.inf

    @property
    def needs_outline(self) -> bool:
        return sum(len(fit.states) for fit in self._fits.values()) > 1

    def silhouette(self, pose: Pose) -> Floats | None:
        """Pixels whose convex hull is that of the likeliest form and yaw."""
        return None if self._points is None else pose.project(self._points)

    def mark_unsure(self) -> None:
        """Until it is next measured, it is an obstacle and no target."""
        self.located = self.located and _unsure(self.located)

    @property
    def reported(self) -> LocatedObject | None:
        return _unsure(self.located) if self.located and self.appearance.changed else self.located

    def measure(self, item: SceneObject, hidden_px: Floats, pose: Pose) -> None:
        """`hidden_px` is how much further each side of its box may lie, behind other objects."""
        box, camera = np.array(item.box), pose.camera
        is_cut = is_at_the_edge(item.box, camera.width, camera.height)
        in_part = is_cut or bool(hidden_px.max() > CUT_PX)
        rough, on_table = _rough_block(item, pose, self._table_z, self._kinds, in_part)
        if is_cut and self._fits and self.located and _touch(rough, self.located):
            if not self._is_in_place(box, pose):
                self.mark_unsure()
            return
        sides = np.tile(box[2:] - box[:2], 2)
        error_px = math.radians(BOX_ERROR_DEG) * camera.fx + BOX_ERROR_SHARE * sides + hidden_px
        start = np.array([*rough.centre[:2], self._table_z])
        kinds = self._kinds if on_table and not is_cut else ()
        fits = {kind: fit_box(kind, box, error_px, pose, start) for kind in kinds}
        best = min(fits, key=lambda kind: fits[kind].misfit.min(), default=None)
        if best is None or not _is_plausible(best, fits[best]):
            self._fits, self._support, self._points, self.located = {}, {}, None, rough
            return
        self._smooth(fits, best, pose.variance_at(start))
        self.located = self._summary(item)

    def examine(self, sighting: TagSighting) -> None:
        """Weighs the forms and yaws by the edges in a tag view, from the next `measure` on."""
        if sighting.pose and sighting.image is not None:
            self.examined_at = sighting.info.time
            for kind, fit in self._fits.items():
                new = outline_support(kind, fit, sighting.pose, self._table_z, sighting.image)
                self._support[kind] = _blend(self._support.get(kind, new), new)

    def _is_in_place(self, box: Floats, pose: Pose) -> bool:
        """Whether a box that the picture's edge cuts fits the object at its known position."""
        pixels = self.silhouette(pose)
        assert pixels is not None
        assert self.located
        size = pose.camera.width, pose.camera.height
        shown = pixels.clip(0, size)
        inwards = np.concatenate([box[:2] - shown.min(axis=0), shown.max(axis=0) - box[2:]])
        slack_px = CUT_SLACK_M * pose.camera.fx / math.dist(pose.head, self.located.centre)
        # The two sides next to a cut may move inwards, since the widest part may be cut off.
        is_cut = np.concatenate([box[:2], size - box[2:]]) < CUT_PX
        facing = np.roll(is_cut, 2)
        return bool((inwards > -slack_px).all() and (inwards[facing] < slack_px).all())

    def _smooth(self, fits: dict[Kind, Fit], best: Kind, pose_variance: float) -> None:
        """A view with one tag, or with a side hidden, counts for less than the clear ones."""
        old, row = self._fits, fits[best].misfit.argmin()
        shift = math.dist(old[best].states[row, :2], fits[best].states[row, :2]) if old else 0.0
        variance = fits[best].variance[row] + pose_variance
        if not old or shift > max(MOVED_M, 1.5 * math.sqrt(variance)):
            # One box may be an outlier, so a new position is too uncertain until more agree.
            self._fits, self._support, self._scatter = fits, {}, min(1.5 * shift, UNSURE_M) ** 2
            self._pose_variance = pose_variance
            return
        known = old[best].variance[row] + self._pose_variance
        if variance > POORER * known and shift**2 < known:
            return
        gain = SMOOTHING * known / (SMOOTHING * known + (1 - SMOOTHING) * variance)
        self._scatter += min(gain, SMOOTHING) * (shift**2 - self._scatter)
        self._pose_variance += gain * (pose_variance - self._pose_variance)
        blend = partial(_blend, gain=gain)
        self._fits = {kind: Fit(*map(blend, old[kind], fit)) for kind, fit in fits.items()}

    def _summary(self, item: SceneObject) -> LocatedObject:
        """The mean over all forms and yaws, each by how well it fits."""
        states, misfit, variance = map(np.concatenate, zip(*self._fits.values(), strict=True))
        turns = np.concatenate([yaws(kind) for kind in self._fits])
        priors = [np.full(len(yaws(kind)), -math.log(len(yaws(kind)))) for kind in self._fits]
        log_weight = np.concatenate(priors) - misfit / 2
        if self._support:
            log_weight += OUTLINE_WEIGHT * np.concatenate(list(self._support.values()))
        weights = np.exp(log_weight - log_weight.max())
        weights /= weights.sum()
        sizes = np.vstack([np.exp(fit.states[:, 2:]) * k.size for k, fit in self._fits.items()])
        overhang = (sizes[:, 0] - sizes[:, 1]) / 2
        centre = weights @ states[:, :2]
        yaw = float(np.angle(weights * overhang @ np.exp(2j * turns))) / 2

        shapes = [
            stand(kind, fit.states, np.vstack(SHAPES[kind.shape]), self._table_z)
            for kind, fit in self._fits.items()
        ]
        self._points = [points for shape in shapes for points in shape][weights.argmax()]
        spans = np.vstack([np.ptp(points[..., :2] @ yaw_axes(yaw), axis=1) for points in shapes])
        (length, width), height = (weights @ spans).tolist(), float(weights @ sizes[:, 2])
        # An error in yaw counts as the distance by which it moves the object's ends.
        apart = ((states[:, :2] - centre) ** 2).sum(axis=1) + (overhang * np.sin(turns - yaw)) ** 2
        total = weights @ (variance + apart) + SHAPE_ERROR_M**2
        total += self._pose_variance + self._scatter
        place = (float(centre[0]), float(centre[1]), self._table_z + height / 2)
        size = (max(length, width), width, height)
        return LocatedObject(item.id, item.label, place, size, yaw, math.sqrt(total))


def is_at_the_edge(box: Box, width: int, height: int) -> bool:
    return min(box[0], box[1], width - box[2], height - box[3]) < CUT_PX


def _unsure(item: LocatedObject) -> LocatedObject:
    return replace(item, uncertainty=max(item.uncertainty, UNSURE_M))


def _blend(old: Floats, new: Floats, gain: float = SMOOTHING) -> Floats:
    return old + gain * (new - old)


def _is_plausible(kind: Kind, fit: Fit) -> bool:
    """Checks the size too: a lifted object looks like a larger one that stands behind it."""
    best = fit.misfit.argmin()
    scale = abs(fit.states[best, 2:] @ kind.size) / sum(kind.size)
    return bool(fit.misfit[best] < WORST_MISFIT and scale < math.log1p(kind.spread))


def _rough_block(
    item: SceneObject, pose: Pose, table_z: float, kinds: Sequence[Kind], in_part: bool
) -> tuple[LocatedObject, bool]:
    """An upright block that fills the box, and whether the box's foot is on the table's plane."""
    least = np.max([(SMALLEST_M,) * 3, *(kind.size for kind in kinds)], axis=0).tolist()
    x0, y0, x1, y1 = item.box
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    left, right, top, foot = pose.rays(np.array([(x0, y), (x1, y), (x, y0), (x, y1)]))
    drop = pose.head[2] - table_z
    on_table = bool(-foot[2] * FARTHEST_M > drop)
    distance = drop / -foot[2] if on_table else FARTHEST_M
    level = max(float(np.linalg.norm(foot[:2])), 1e-3)
    rise = top[2] / max(float(np.linalg.norm(top[:2])), 1e-3)
    across = distance * float(np.linalg.norm(left - right))
    # Flat things that point away from the wearer would seem thin, and cut ones small.
    depth = width = max(across, least[0])
    if on_table and not in_part:
        # All of the object is in the box, so it ends before the table seen at the box's top.
        room = drop / -rise - distance * level if rise < 0 else math.inf
        width, depth = max(across, SMALLEST_M), min(depth, max(room, SMALLEST_M))
    away = distance * level + depth / 2
    centre = pose.head[:2] + away * foot[:2] / level
    height = float(np.clip(drop + away * rise, least[2], FARTHEST_M))
    place = (float(centre[0]), float(centre[1]), table_z + height / 2)
    yaw = math.atan2(foot[1], foot[0]) + (math.pi / 2 if width > depth else 0)
    size = (max(depth, width), min(depth, width), height)
    return LocatedObject(item.id, item.label, place, size, yaw, UNSURE_M), on_table


def _touch(one: LocatedObject, other: LocatedObject) -> bool:
    return distance_on_table(one, other) < (one.size[0] + other.size[0]) / 2
