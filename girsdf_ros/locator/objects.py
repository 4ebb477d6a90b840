"""What is known of one object over time, and its place, size and uncertainty from that."""

import math
from dataclasses import replace

import numpy as np

from girsdf_ros.common.grasping import LocatedObject
from girsdf_ros.common.records import Floats, SceneObject
from girsdf_ros.locator.fitting import Fit, fit_box, outline_support, stand, yaws
from girsdf_ros.locator.layout import Kind
from girsdf_ros.locator.pose import Pose
from girsdf_ros.locator.shapes import SHAPES
from girsdf_ros.locator.tags import TagSighting

UNSURE_M = 0.04
"""Of what cannot be measured. Twice what the manipulator accepts by default."""
BOX_ERROR_DEG, BOX_ERROR_SHARE = 0.2, 0.02
SHAPE_ERROR_M = 0.003
CUT_PX = 3
FARTHEST_M = 2.0
WORST_MISFIT = 20.0
MOVED_M = 0.025
SMOOTHING = 0.3
"""The newest of the fits, which come five times a second, counts this much."""
OUTLINE_WEIGHT = 60.0


class Estimate:
    def __init__(self, kind: Kind | None, table_z: float) -> None:
        self._kind, self._table_z = kind, table_z
        self._fit: Fit | None = None
        self._support: Floats | None = None
        self._pose_variance = self._scatter = 0.0
        self.located: LocatedObject | None = None
        self.seen_at = self.measured_at = self.examined_at = -math.inf

    @property
    def needs_outline(self) -> bool:
        return self._fit is not None and len(self._fit.states) > 1

    def measure(self, item: SceneObject, hidden_px: Floats, pose: Pose) -> None:
        """`hidden_px` is how much further each side of its box may lie, behind other objects."""
        box, camera = np.array(item.box), pose.camera
        is_cut = min(*box[:2], camera.width - box[2], camera.height - box[3]) < CUT_PX
        rough, on_table = _roughly(item, pose, self._table_z, self._kind)
        if is_cut and self._fit and self.located and _touch(rough, self.located):
            self.located = replace(self.located, uncertainty=UNSURE_M)
            return
        fit = None
        if self._kind and on_table and not is_cut:
            sides = np.tile(box[2:] - box[:2], 2)
            error_px = math.radians(BOX_ERROR_DEG) * camera.fx + BOX_ERROR_SHARE * sides + hidden_px
            start = np.array([*rough.centre[:2], self._table_z])
            fit = fit_box(self._kind, box, error_px, pose, start)
        if fit is None or not self._is_plausible(fit):
            self._fit, self._support, self.located = None, None, rough
            return
        self._pose_variance = pose.variance_at(start)
        self._smooth(fit)
        self.located = self._summary(item.id, item.label)

    def examine(self, sighting: TagSighting) -> None:
        """Weighs the yaws by the edges in a tag view, from the next `measure` on."""
        if self._kind and self._fit and sighting.pose and sighting.image is not None:
            new = outline_support(
                self._kind, self._fit, sighting.pose, self._table_z, sighting.image
            )
            old = new if self._support is None else self._support
            self._support = old + SMOOTHING * (new - old)
            self.examined_at = sighting.info.time

    def _is_plausible(self, fit: Fit) -> bool:
        """Something in the air looks like a larger one that stands behind it."""
        assert self._kind
        best = fit.misfit.argmin()
        scale = abs(fit.states[best, 2:] @ self._kind.size) / sum(self._kind.size)
        return bool(fit.misfit[best] < WORST_MISFIT and scale < math.log1p(self._kind.spread))

    def _smooth(self, fit: Fit) -> None:
        old, best = self._fit, fit.misfit.argmin()
        shift = math.dist(old.states[best, :2], fit.states[best, :2]) if old else 0.0
        if old is None or shift > MOVED_M:
            self._fit, self._support, self._scatter = fit, None, shift**2
            return
        self._scatter += SMOOTHING * (shift**2 - self._scatter)
        pairs = zip(vars(old).values(), vars(fit).values(), strict=True)
        self._fit = Fit(*(before + SMOOTHING * (now - before) for before, now in pairs))

    def _summary(self, object_id: int, label: str) -> LocatedObject:
        """The mean over the yaws, in a box that holds the likely ones."""
        kind, fit = self._kind, self._fit
        assert kind
        assert fit
        merit = -fit.misfit / 2 + (0 if self._support is None else OUTLINE_WEIGHT * self._support)
        weights = np.exp(merit - merit.max())
        weights /= weights.sum()
        centre = weights @ fit.states[:, :2]
        yaw = float(np.angle(weights @ np.exp(2j * yaws(kind)))) / 2
        axes = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]])
        points = stand(kind, fit.states, np.concatenate(SHAPES[kind.shape]), 0)
        reach = np.abs((points[..., :2] - centre) @ axes).max(axis=1)
        length, width = 2 * weights @ reach
        height = weights @ points[..., 2].max(axis=1)

        # A wrong yaw counts as far as it swings the ends out of the box.
        swing = (kind.size[0] - kind.size[1]) / 2 * np.sin(yaws(kind) - yaw)
        apart = ((fit.states[:, :2] - centre) ** 2).sum(axis=1) + swing**2
        variance = weights @ (fit.variance + apart) + self._pose_variance + self._scatter
        return LocatedObject(
            object_id,
            label,
            (float(centre[0]), float(centre[1]), self._table_z + float(height) / 2),
            (float(max(length, width)), float(width), float(height)),
            yaw,
            math.sqrt(variance + SHAPE_ERROR_M**2),
        )


def _roughly(
    item: SceneObject, pose: Pose, table_z: float, kind: Kind | None
) -> tuple[LocatedObject, bool]:
    """An upright block that fills the box, and whether the box's foot is on the table's plane."""
    x0, y0, x1, y1 = item.box
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    left, right, top, foot = pose.rays(np.array([(x0, y), (x1, y), (x, y0), (x, y1)]))
    drop = pose.head[2] - table_z
    on_table = bool(-foot[2] * FARTHEST_M > drop)
    distance = drop / -foot[2] if on_table else FARTHEST_M
    # Flat things that point away from the wearer would seem thin, and cut ones small.
    width = max(distance * float(np.linalg.norm(left - right)), kind.size[0] if kind else 0.03)
    level = max(float(np.linalg.norm(foot[:2])), 1e-3)
    away = distance * level + width / 2
    centre = pose.head[:2] + away * foot[:2] / level
    height = drop + away * top[2] / max(float(np.linalg.norm(top[:2])), 1e-3)
    height = float(np.clip(height, kind.size[2] if kind else 0.03, FARTHEST_M))
    place = (float(centre[0]), float(centre[1]), table_z + height / 2)
    yaw = math.atan2(foot[1], foot[0])
    return LocatedObject(
        item.id, item.label, place, (width, width, height), yaw, UNSURE_M
    ), on_table


def _touch(one: LocatedObject, other: LocatedObject) -> bool:
    return math.dist(one.centre[:2], other.centre[:2]) < (one.size[0] + other.size[0]) / 2
