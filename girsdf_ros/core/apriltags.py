"""Finds the AprilTags of our printed cards in an image."""

from dataclasses import dataclass

import cv2
import numpy as np

from girsdf_ros.core.records import Floats, Pixels

FAMILY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)


@dataclass(frozen=True)
class Tag:
    id: int
    corners: Floats


def find_tags(image: Pixels) -> tuple[Tag, ...]:
    options = cv2.aruco.DetectorParameters()
    # For speed, use one threshold and skip small contours, of which wood grain is full.
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeMax = 41
    options.minMarkerPerimeterRate = 0.06
    # By default a tag is merged with its card's outline, and lost if that touches the border.
    options.minMarkerDistanceRate, options.minDistanceToBorder = 0.035, 1
    corners, ids, _ = cv2.aruco.ArucoDetector(FAMILY, options).detectMarkers(image)
    found = zip(() if ids is None else ids.ravel().tolist(), corners, strict=True)
    return tuple(Tag(int(tag_id), np.array(quad, float).reshape(4, 2)) for tag_id, quad in found)
