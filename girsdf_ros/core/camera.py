"""The scene camera's size and intrinsics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.files.documents import parse_json, read_bytes

NEON_CALIBRATION_BYTES = 803
SMALLEST_SIDE_PX, LARGEST_SIDE_PX = 16, 16384
RATIONAL, EQUIDISTANT = "rational_polynomial", "equidistant"
COEFFICIENTS = {RATIONAL: 8, EQUIDISTANT: 4}
"""The lens models that we implement, by ROS's names, and how many coefficients each has."""
OTHER_NAMES = {
    **dict.fromkeys(("plumb_bob", "radtan", "radial", "opencv", "pinhole"), RATIONAL),
    "fisheye": EQUIDISTANT,
}
"""Other names for those models, from ROS, Kalibr, OpenCV and Pupil Player."""
MODEL_KEYS = ("distortion_model", "cam_type", "camera_model", "lens_model", "model")
"""Keys that may name the model in a scene_camera.json. Pupil Cloud's has none, and is rational."""
OPENCV_COUNTS = (4, 5, 8, 12, 14)


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 8
    """In OpenCV's order. Rational: k1, k2, p1, p2, k3, k4, k5, k6. Equidistant: k1 to k4."""
    known: bool = True
    """False for a guess or a lens that we cannot model. It then serves only to size angles."""
    model: str = RATIONAL

    @property
    def modelled(self) -> bool:
        """Whether we implement this model, with these coefficients."""
        complete = COEFFICIENTS.get(self.model) == len(self.distortion)
        return complete and all(map(math.isfinite, self.distortion))

    def with_lens(self, name: str, coefficients: Sequence[float]) -> Self:
        """Sets the lens model. One that we do not implement is kept as given, but not `known`."""
        name, count = name.strip().lower(), len(coefficients)
        # Drivers leave the name out where there is no distortion.
        model = OTHER_NAMES.get(name, name) or ("unnamed" if any(coefficients) else RATIONAL)
        needed = COEFFICIENTS.get(model, count)
        # Only the rational model has short forms, whose other coefficients are zero.
        shortened = model == RATIONAL and (count in OPENCV_COUNTS or not any(coefficients))
        if (count >= needed or shortened) and not any(coefficients[needed:]):
            distortion = (*coefficients, *[0.0] * needed)[:needed]
            if (camera := replace(self, distortion=distortion, model=model)).modelled:
                return camera
        return replace(self, distortion=tuple(coefficients), known=False, model=model)

    def scaled_to(self, width: int, height: int) -> Self:
        """The same lens, after its picture has been resized."""
        x, y = width / self.width, height / self.height
        fx, fy, cx, cy = self.fx * x, self.fy * y, self.cx * x, self.cy * y
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)


# The intrinsics that Pupil Player assumes for glasses that have no calibration.
INVISIBLE = Camera(
    *(1088, 1080, 766.29, 766.40, 543.63, 566.06),
    distortion=(-0.12391, 0.09983, 0.00138, -0.00037, 0.02007, 0.20522, 0.00992, 0.06632),
)
NEON = Camera(
    *(1600, 1200, 892.17, 891.47, 829.79, 607.00),
    distortion=(-0.13199, 0.11064, 0.00010, -0.00019, -0.00284, 0.17126, 0.05168, 0.02130),
)


def guessed_camera(width: int, height: int) -> Camera:
    """A pinhole with a Pupil Invisible's focal length, in proportion to the width."""
    focal = 766.3 * width / 1088
    return Camera(width, height, focal, focal, width / 2, height / 2, known=False)


def default_camera(width: int, height: int) -> Camera:
    """The usual intrinsics of the Pupil glasses that film at this size; a guess for any other."""
    by_size = {(usual.width, usual.height): usual for usual in (INVISIBLE, NEON)}
    return by_size.get((width, height), guessed_camera(width, height))


def plausible(*intrinsics: float) -> bool:
    """Whether these focal lengths and principal point could be in pixels."""
    return all(1 <= value <= 10 * LARGEST_SIDE_PX for value in intrinsics)


def read_scene_camera(source: Path | bytes, video_size: tuple[int, int] | None = None) -> Camera:
    """Reads a `scene_camera.json`, at the size that it was calibrated for.

    The file does not state that size. It is taken to be Invisible's, Neon's or `video_size`,
    whichever has its centre near the principal point.
    """
    try:
        fields = parse_json(_content(source))
        # Neon Player's calibration.json gives the scene camera's keys a prefix.
        fields = {name.removeprefix("scene_"): value for name, value in fields.items()}
        distortion = fields.get("dist_coefs", fields.get("distortion_coefficients"))
        if distortion is None:
            raise KeyError("dist_coefs")
        return _calibrated(fields["camera_matrix"], distortion, video_size, _model_in(fields))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(error)
        raise UserError(
            f"Cannot read {source if isinstance(source, Path) else 'scene_camera.json'}: {cause}. "
            "It must be JSON with a 3x3 camera_matrix and dist_coefs, as Pupil Cloud writes it."
        ) from error


def read_neon_calibration(source: Path | bytes) -> Camera:
    """Reads the scene camera's part of a Neon's `calibration.bin`."""
    try:
        data = _content(source)
        if len(data) < NEON_CALIBRATION_BYTES:
            raise ValueError(f"it has {len(data)} of its {NEON_CALIBRATION_BYTES} bytes")
        # After a version byte and a six-letter serial: the matrix, then the distortion.
        numbers = np.frombuffer(data, "<f8", count=17, offset=7)
        return _calibrated(numbers[:9], numbers[9:], None)
    except ValueError as error:
        raise UserError(
            f"Cannot read {source if isinstance(source, Path) else 'calibration.bin'}: "
            f"{one_line(error)}. Copy it from the phone again."
        ) from error


def _content(source: Path | bytes) -> bytes:
    return read_bytes(source, "camera calibration") if isinstance(source, Path) else source


def _model_in(fields: Mapping[str, object]) -> str:
    """Reads every key, since Kalibr names the projection and the distortion separately."""
    names = [str(fields[key]).strip().lower() for key in MODEL_KEYS if fields.get(key)]
    if fields.get("fisheye") is True:
        names.append(EQUIDISTANT)
    others = {OTHER_NAMES.get(name, name) for name in names} - {RATIONAL}
    return " ".join(sorted(others)) or RATIONAL


def _calibrated(
    matrix: ArrayLike,
    distortion: ArrayLike,
    video_size: tuple[int, int] | None,
    model: str = RATIONAL,
) -> Camera:
    (fx, _, cx), (_, fy, cy), _ = np.array(matrix, float).reshape(3, 3).tolist()
    coefficients = np.array(distortion, float).ravel().tolist()
    if not plausible(fx, fy, cx, cy):
        raise ValueError("its focal lengths and principal point are not all above zero, in pixels")
    miscounted = model == RATIONAL and len(coefficients) not in OPENCV_COUNTS
    if miscounted or not np.isfinite(coefficients).all():
        raise ValueError("its distortion is not 4, 5 or 8 numbers")

    def off_centre(size: tuple[int, int]) -> float:
        return float(max(abs(cx / size[0] - 0.5), abs(cy / size[1] - 0.5)))

    size = min(((usual.width, usual.height) for usual in (INVISIBLE, NEON)), key=off_centre)
    if video_size and off_centre(video_size) <= max(off_centre(size), 0.05):
        size = video_size
    elif video_size and off_centre(size) > 0.05:
        raise ValueError("its principal point is far from the centre of the video")
    return Camera(*size, fx, fy, cx, cy).with_lens(model, coefficients)
