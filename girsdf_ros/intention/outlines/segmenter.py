"""SAM 2.1 (Ravi et al., 2024), with our adapter that makes it outline whole objects.

Encoding an image is slow. Each prompt on that encoding is then some forty times quicker.
"""

from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.networks.published import PublishedNetwork
from girsdf_ros.core.records import Floats, Pixels

OTHERWISE = ", or set gaze_yolo.segmenter to none"
ENCODER, DECODER = (PublishedNetwork(f"sam-{part}", OTHERWISE) for part in ("encoder", "decoder"))
SIDE = 448
"""At this size, the encoder's attention windows fit without padding."""
SPECK = 0.15
"""A separate piece of a mask is dropped if it has less than this share of the largest's area."""


class Segmenter:
    def __init__(self, device: str) -> None:
        self.encoder, self.decoder = ENCODER.open(device), DECODER.open(device)
        self.provider: str = self.encoder.get_providers()[0]


open_segmenter = cache(Segmenter)


class Mask:
    """At twice the network's resolution. `pixel` is the size of one of its pixels in the image."""

    def __init__(self, logits: NDArray[np.float32], score: float, pixel: float) -> None:
        self.score, self._pixel = score, pixel
        fine = cv2.resize(logits, None, fx=2, fy=2) > 0
        count, pieces, stats, _ = cv2.connectedComponentsWithStats(fine.view(np.uint8))
        sizes = stats[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
        self._inside = (sizes >= max(1, SPECK * sizes.max()))[np.asarray(pieces, np.int32)]

    @property
    def is_empty(self) -> bool:
        return not self._inside.any()

    @cached_property
    def outline(self) -> list[Floats]:
        """The outer edge of each piece, in the image's pixels."""
        inside = self._inside.view(np.uint8)
        contours = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        polygons = (np.asarray(cv2.approxPolyDP(each, 0.7, True), float) for each in contours)
        return [(polygon[:, 0] + 0.5) * self._pixel for polygon in polygons]

    @cached_property
    def box(self) -> Floats:
        x, y, width, height = cv2.boundingRect(self._inside.view(np.uint8))
        return np.array([x, y, x + width, y + height]) * self._pixel

    @cached_property
    def core(self) -> Floats:
        """The points that are well inside it, innermost first."""
        depth = cv2.distanceTransform(np.pad(self._inside, 1).view(np.uint8), cv2.DIST_L2, 3)
        rows, columns = np.nonzero(depth >= 0.4 * depth.max())
        order = np.argsort(-depth[rows, columns], kind="stable")
        return (np.column_stack([columns, rows])[order] - 0.5) * self._pixel

    def overlap(self, other: "Mask") -> float:
        either = int(np.count_nonzero(self._inside | other._inside))
        return int(np.count_nonzero(self._inside & other._inside)) / max(1, either)


class Encoding:
    def __init__(self, segmenter: Segmenter, image: Pixels) -> None:
        self._decoder = segmenter.decoder
        height, width = image.shape[:2]
        self._side = side = max(height, width)
        square = cv2.copyMakeBorder(image, 0, side - height, 0, side - width, cv2.BORDER_CONSTANT)
        method = cv2.INTER_AREA if side > SIDE else cv2.INTER_CUBIC
        square = cv2.resize(square, (SIDE, SIDE), interpolation=method)
        features = segmenter.encoder.run(None, {"image": square})
        self._features = dict(zip(("fine", "middle", "coarse"), features, strict=True))

    def mask_at(self, point: Floats) -> Mask:
        """The whole object there. Its score is near 0 on a table or a wall."""
        prompt = {"point": (point / self._side).astype(np.float32)}
        logits, score = self._decoder.run(None, self._features | prompt)
        return Mask(logits, float(score), self._side / (2 * len(logits)))
