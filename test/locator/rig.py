"""A table filmed through any lens from anywhere. Its projection is OpenCV's, not the locator's."""

from functools import cache

import cv2
import numpy as np

from girsdf_ros.arm.locator.cards import MARKER_CARD_M, TAG_CARD, marker_card, square_at, tag_card
from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.locator.stage import Locator
from girsdf_ros.arm.locator.tags import sight_tags
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.camera import EQUIDISTANT, INVISIBLE
from girsdf_ros.core.records import (
    AlignedGaze,
    FrameInfo,
    Gaze,
    HeadMotion,
    SceneObject,
    ScoredObjects,
)
from girsdf_ros.sim.table import objects
from girsdf_ros.sim.table.arm_base import to_base

LAYOUT = load_layout()
HEAD, AHEAD = (1.0, 0.0, 0.4), (0.55, 0.0, 0.0)
CONFIRM_AT, STOP_AT = np.array([0.76, -0.17, 0.0]), np.array([0.76, 0.17, 0.0])
MARKERS = (
    (marker_card(Marker.CONFIRM), square_at(*CONFIRM_AT, 0, MARKER_CARD_M)),
    (marker_card(Marker.STOP), square_at(*STOP_AT, 0, MARKER_CARD_M)),
)


def tag(tag_id, shift=(0, 0), yaw_deg=0, scale=1.0):
    place, side = LAYOUT.tags[tag_id], scale * TAG_CARD * LAYOUT.tag_size
    x, y = place.x + shift[0], place.y + shift[1]
    return tag_card(tag_id), square_at(x, y, 0, np.radians(yaw_deg), side)


TAGS = tuple(map(tag, LAYOUT.tags))


@cache
def model(label):
    return getattr(objects, label)((0.5, 0.5, 0.5))


def thing(label, x, y, turn_deg=0, scale=1.0, lifted=0.0):
    """Its parts' points in the base frame, around (x, y)."""
    parts = objects.stand(model(label), y, 1 - x, turn_deg, scale)
    return [to_base(part.points[::6, ::5]) + np.array([0, 0, lifted]) for part in parts]


def matrix(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


@cache
def ideal_pixels(camera):
    """Where each pixel would be without distortion, worked out coarsely and stretched."""
    size = np.array([camera.width, camera.height])
    grid = (np.stack(np.meshgrid(np.arange(136), np.arange(136)), -1) + 0.5) * size / 136 - 0.5
    lens = grid.reshape(-1, 1, 2), matrix(camera), np.array(camera.distortion)
    if camera.model == EQUIDISTANT:
        ideal = cv2.fisheye.undistortPoints(*lens, P=matrix(camera))
    else:
        ideal = cv2.undistortImagePoints(*lens, None, (cv2.TERM_CRITERIA_COUNT, 60, 0))
    return cv2.resize(ideal.reshape(grid.shape), tuple(size)).astype(np.float32)


class Shot:
    def __init__(self, camera=INVISIBLE, head=HEAD, at=AHEAD):
        self.camera, self.head = camera, np.array(head, float)
        forward = (at - self.head) / np.linalg.norm(at - self.head)
        right = np.cross(forward, (0, 0, 1)) / np.hypot(*forward[:2])
        self.axes = np.array([right, np.cross(forward, right), forward])

    def pixels(self, points, distorted=True):
        rays = (np.reshape(points, (-1, 3)) - self.head) @ self.axes.T
        if distorted and self.camera.model == EQUIDISTANT:
            lens = matrix(self.camera), np.array(self.camera.distortion)
            return cv2.fisheye.distortPoints((rays[:, :2] / rays[:, 2:])[None], *lens)[0]
        distortion = np.array(self.camera.distortion) * distorted
        found = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), matrix(self.camera), distortion)
        return found[0].reshape(-1, 2)

    def seen(self, object_id, label, parts):
        pixels = self.pixels(np.vstack(parts)).clip(0, (self.camera.width, self.camera.height))
        return SceneObject(object_id, label, (*pixels.min(axis=0), *pixels.max(axis=0)))

    def picture(self, cards=TAGS, things=()):
        image = np.full((self.camera.height, self.camera.width), 120, np.uint8)
        for card, corners in cards:
            small = cv2.resize(card[..., 1], (224, 224), interpolation=cv2.INTER_AREA)
            texels = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * 224 - 0.5
            flat = cv2.getPerspectiveTransform(np.float32(self.pixels(corners, False)), texels)
            x, y, width, height = cv2.boundingRect(np.int32(self.pixels(corners)))
            window = np.s_[max(y - 9, 0) : y + height + 9, max(x - 9, 0) : x + width + 9]
            if image[window].size:
                where = cv2.perspectiveTransform(ideal_pixels(self.camera)[window].copy(), flat)
                patch = image[window].copy()
                cv2.remap(small, where, None, cv2.INTER_LINEAR, patch, cv2.BORDER_TRANSPARENT)
                image[window] = patch
        for grid in (grid for parts in things for grid in parts):
            for band in np.hstack([grid[:-1], grid[1:]]):
                cv2.fillConvexPoly(image, cv2.convexHull(np.int32(self.pixels(band).round())), 200)
        return cv2.GaussianBlur(image, (5, 5), 0.9)

    def info(self, time, epoch=0):
        return FrameInfo(time, self.camera.width, self.camera.height, self.camera.fx, epoch=epoch)

    def sighting(self, image, time=0.0):
        return sight_tags(self.info(time), self.camera, image, LAYOUT)

    def motion_from(self, earlier):
        """The homography that optical flow would find on the table."""
        spots = np.array([(x, y, 0) for x in (0.3, 0.5, 0.7) for y in (-0.2, 0, 0.2)])
        return cv2.findHomography(earlier.pixels(spots), self.pixels(spots))[0]


class Session:
    """Feeds a locator five frames a second, each with a tag view."""

    def __init__(self, layout=LAYOUT, **options):
        self.locator, self.time, self.shot = Locator(layout, **options), 0.0, None

    def frame(self, shot, image, found=(), gaze=None, others=()):
        earlier, self.shot, self.time = self.shot or shot, shot, self.time + 0.2
        info, steps = shot.info(self.time), np.array([shot.motion_from(earlier), np.eye(3)])
        motion = HeadMotion(np.array([self.time - 0.2, self.time]), steps)
        self.locator.add_motion(AlignedGaze(info, Gaze(), 200.0, 0.6, motion))
        self.locator.add_tags(shot.sighting(image, self.time))
        point = (np.nan, np.nan) if gaze is None else tuple(np.ravel(gaze).tolist())
        return self.locator.step(
            ScoredObjects(info, tuple(found), gaze is not None, point, tuple(others))
        )

    def frames(self, count, *arguments, **options):
        return [self.frame(*arguments, **options) for _ in range(count)]
