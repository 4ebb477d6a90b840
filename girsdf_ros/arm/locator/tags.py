"""Finds the AprilTags in a frame, and the camera's pose from those on the table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.linalg import block_diag

from girsdf_ros.arm.locator.corners import exact_corners
from girsdf_ros.arm.locator.layout import Layout
from girsdf_ros.arm.locator.pose import Pose, to_rays
from girsdf_ros.core.apriltags import Tag, find_tags
from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import Floats, FrameInfo, Pixels

CORNER_PX = 0.7
PLACED_M, TURNED, STRETCHED = 0.0025, np.radians(1.0), 0.004
"""Standard deviations of a card that was printed in an office and placed with a ruler."""
WORST_MISFIT = 36.0
"""Chi-squared of one tag's eight coordinates. A card 3 cm from its place exceeds it."""
AMBIGUOUS_PX = 1.5
DELTA = 1e-6


@dataclass(frozen=True)
class TagSighting:
    info: FrameInfo
    image: Pixels | None = None
    tags: tuple[Tag, ...] = ()
    pose: Pose | None = None
    placed: frozenset[int] = frozenset()
    """The tags that gave the pose, or the problem."""
    problem: str = ""
    """Why no pose may be used, not even an earlier one. It is empty if merely no tag was seen."""


def sight_tags(
    info: FrameInfo, camera: Camera, image: Pixels | None, layout: Layout
) -> TagSighting:
    """Keeps no state, so it may run in any thread."""
    if image is None:
        return TagSighting(info, problem="this source has no video, so no tags can be seen")
    tags = find_tags(image)
    seen = TagSighting(info, image, tags)
    if not camera.known:
        return replace(seen, problem=_unknown_lens(camera))
    listed = [tag for tag in tags if tag.id in layout.tags]
    if twice := [i for i, count in Counter(tag.id for tag in listed).items() if count > 1]:
        problem = f"tag {twice[0]} is on the table twice; take one of them away"
        return replace(seen, placed=frozenset(twice), problem=problem)
    exact = {tag.id: exact_corners(image, tag.corners, camera) for tag in listed}
    placed = [Tag(tag_id, corners) for tag_id, corners in exact.items() if corners is not None]
    if not placed:
        return seen
    seen = replace(seen, placed=frozenset(tag.id for tag in placed))
    pose, misfits = _solve(camera, placed, layout)
    if pose is None or not misfits.max() <= WORST_MISFIT:
        return replace(seen, problem=_disagreement(sorted(seen.placed)))
    return replace(seen, pose=pose)


def _unknown_lens(camera: Camera) -> str:
    problem = "the scene camera's lens is unknown"
    if camera.modelled:
        return f"{problem}; give the source a scene_camera.json or a calibrated camera_info"
    return (
        f"{problem}: girsdf cannot use the model {camera.model[:40]!r} with these "
        f"{len(camera.distortion)} coefficients; calibrate it as plumb_bob (5), "
        "rational_polynomial (8) or equidistant (4)"
    )


def _disagreement(ids: Sequence[int]) -> str:
    which = f"tags {', '.join(map(str, ids))} do" if len(ids) > 1 else f"tag {ids[0]} does"
    return f"{which} not lie as the layout says; check each card's place, turn and printed size"


def _solve(camera: Camera, tags: Sequence[Tag], layout: Layout) -> tuple[Pose | None, Floats]:
    """Least squares that allow for each card being a little off, and each tag's misfit."""
    points = np.array([layout.corners(tag.id) for tag in tags])
    pixels = np.array([tag.corners for tag in tags])
    pose = _first_guess(camera, points.reshape(-1, 3), pixels)
    if pose is None:
        return None, np.empty(0)
    whiten = block_diag(*(_whitening(pose, corners) for corners in points))

    def misfit(pose: Pose) -> Floats:
        return whiten @ (pose.project(points) - pixels).ravel()

    for _ in range(3):
        now = misfit(pose)
        jacobian = np.array([misfit(pose.nudged(step)) - now for step in DELTA * np.eye(6)]) / DELTA
        covariance = np.linalg.pinv(jacobian @ jacobian.T)
        pose = replace(pose.nudged(-covariance @ jacobian @ now), covariance=covariance)
    above = pose.head[2] > layout.table_z
    return pose if above else None, (misfit(pose).reshape(-1, 8) ** 2).sum(axis=1)


def _first_guess(camera: Camera, points: Floats, pixels: Floats) -> Pose | None:
    """A small square fits two poses nearly alike. In the false one the head is upside down."""
    middle, ideal = points.mean(axis=0), to_rays(camera, pixels)[:, :2].copy()
    seen = points - middle, ideal, np.eye(3), np.zeros(4)
    _, turns, shifts, _ = cv2.solvePnPGeneric(*seen, flags=cv2.SOLVEPNP_IPPE)
    # IPPE can fail on a view that is exactly symmetrical.
    _, turn, shift = cv2.solvePnP(*seen, flags=cv2.SOLVEPNP_SQPNP)
    poses = []
    for rvec, tvec in zip((*turns, turn), (*shifts, shift), strict=True):
        rotation = np.asarray(cv2.Rodrigues(rvec)[0].T, float)
        pose = Pose(camera, rotation, middle - rotation @ tvec.ravel(), np.zeros((6, 6)))
        error = np.sqrt(np.mean((pose.project(points) - pixels.reshape(-1, 2)) ** 2))
        if np.isfinite(error) and pose.head[2] > middle[2]:
            poses.append((error, pose))
    least = min((error for error, _ in poses), default=0)
    fitting = [pose for error, pose in poses if error < least + AMBIGUOUS_PX]
    return min(fitting, key=lambda pose: pose.rotation[2, 1], default=None)


def _whitening(pose: Pose, corners: Floats) -> Floats:
    arms = corners - corners.mean(axis=0)
    along_x, along_y = PLACED_M * np.eye(2, 3)
    errors = along_x, along_y, TURNED * np.cross([0, 0, 1], arms), STRETCHED * arms
    shifts = np.array([(pose.project(corners + e) - pose.project(corners)).ravel() for e in errors])
    return np.linalg.inv(np.linalg.cholesky(CORNER_PX**2 * np.eye(8) + shifts.T @ shifts))
