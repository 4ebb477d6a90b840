"""Estimates how much of an object may be hidden behind nearer ones."""

from collections.abc import Sequence

import cv2
import numpy as np

from girsdf_ros.core.records import Box, Floats, SceneObject

HIDDEN_SHARE = 0.15
"""The standard deviation of a box's side that is wholly covered, as a share of the box."""
TOUCHING_SHARE = 0.1
NEAR_PX = 6
PROBES = 7


def in_front(one: SceneObject, other: SceneObject) -> bool:
    """Whether the boxes touch, and that of `one` ends lower, as a nearer object's does."""
    (left, top, right, foot), (x0, _, x1, y1) = one.box, other.box
    return foot > y1 > top - NEAR_PX and left - NEAR_PX < x1 and right + NEAR_PX > x0


def outline(box: Box, silhouette: Floats | None) -> Floats:
    """A convex polygon that fills the box: the box itself, unless the shape is known."""
    corners = np.reshape(box, (2, 2))
    if silhouette is None:
        return np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    hull = np.asarray(cv2.convexHull(silhouette.astype("f4"))[:, 0], float)
    unit = (hull - hull.min(axis=0)) / np.ptp(hull, axis=0).clip(1e-6)
    return np.asarray(corners[0] + unit * (corners[1] - corners[0]))


def hidden_px(box: Box, silhouette: Floats | None, nearer: Sequence[Floats]) -> Floats:
    """The error of each side of the box. It is small while some of the outline there shows."""
    hidden = np.zeros(4)
    if not nearer:
        return hidden
    own, covers = outline(box, silhouette), [polygon.astype("f4") for polygon in nearer]
    for side, edge in enumerate(box):
        axis = side % 2
        length = box[axis + 2] - box[axis]
        touching = own[np.abs(own[:, axis] - edge) <= TOUCHING_SHARE * length + 1e-3]
        probes = np.linspace(touching.min(axis=0), touching.max(axis=0), PROBES)
        probes[:, axis] = edge
        covered = [
            any(cv2.pointPolygonTest(cover, probe, measureDist=True) > -NEAR_PX for cover in covers)
            for probe in probes.tolist()
        ]
        hidden[side] = HIDDEN_SHARE * length * np.mean(covered) ** 3
    return hidden
