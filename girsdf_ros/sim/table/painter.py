"""Paints the table once, from the resting head: flat-shaded facets, the farthest first."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from girsdf_ros.arm.locator.cards import SQUARE
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.sim.table.camera import EYE, REST, STILL_CAMERA
from girsdf_ros.sim.table.objects import Part, TableObject
from girsdf_ros.sim.table.shapes import TRIM_M, facets, unit
from girsdf_ros.sim.table.sheets import Sheet
from girsdf_ros.sim.table.textures import blend, noise

SIZE = (STILL_CAMERA.width, STILL_CAMERA.height)
TOP_TEXELS = (300, 480)
SHADE_SHRINK = 4
SHEET_ZOOM = 4
SUBPIXEL_BITS = 4
Hsv = tuple[float, float, float]
MUTED_HSV = ((0, 0, 0.3), (1, 0.45, 0.92))
WOOD_HSV = ((0.05, 0.25, 0.4), (0.11, 0.6, 0.9))


def paint(
    table: Sequence[TableObject], rng: np.random.Generator, sheets: Sequence[Sheet] = ()
) -> Pixels:
    """An RGB still of the objects, with a room, a table top and a light drawn from `rng`."""
    light = np.array([*rng.uniform(-1, 1, 2), rng.uniform(0.9, 1.8)])
    light /= np.linalg.norm(light)
    ambient = rng.uniform(0.3, 0.6)
    picture = _room(rng)
    _lay_top(picture, rng)
    for sheet in sheets:
        _lay_sheet(picture, sheet)
    picture = _dimmed(picture, 1 - rng.uniform(0.15, 0.4) * _shadows(table, light, rng)[..., None])

    shaded = [
        _shade(part, light, ambient, TRIM_M * (number > 0))
        for thing in table
        for number, part in enumerate(thing.parts)
    ]
    depths, corners, colours = (np.concatenate(column) for column in zip(*shaded, strict=True))
    order = np.argsort(-depths, kind="stable")
    fixed_point = ((corners[order] - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32)
    for quad, colour in zip(fixed_point, colours[order].tolist(), strict=True):
        cv2.fillConvexPoly(picture, quad, colour, cv2.LINE_8, SUBPIXEL_BITS)

    warmth = 1 + rng.uniform(-0.12, 0.12) * np.array([1, 0, -1])
    exposure = rng.uniform(0.7, 1.15) * warmth * rng.uniform(0.85, 1.1, (3, 3, 1))
    return np.asarray(cv2.GaussianBlur(_dimmed(picture, exposure), (5, 5), rng.uniform(0.7, 1.2)))


def _pixels(points: Floats) -> Floats:
    return STILL_CAMERA.project((points - EYE) @ REST.as_matrix())


def _shade(
    part: Part, light: Floats, ambient: float, trim_m: float
) -> tuple[Floats, Floats, Floats]:
    """The distance, corner pixels and colour of each facet that faces the eye."""
    quads = facets(part.points)
    normals = np.cross(quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :])
    to_eye = EYE - quads.mean(axis=2)
    seen = (normals * to_eye).sum(axis=-1) > 0
    normals, to_eye = unit(normals[seen]), to_eye[seen]
    diffuse = ambient + (1.15 - ambient) * (normals @ light).clip(0)
    gloss = (normals * unit(unit(to_eye) + light)).sum(axis=-1).clip(0) ** (8 / part.roughness)
    radiance = np.asarray(part.colour)[:-1][seen] * diffuse[:, None]
    radiance += 0.3 * (1 - part.roughness) * gloss[:, None]
    colours = 255 * radiance.clip(0, 1) ** (1 / 2.2)
    return np.linalg.norm(to_eye, axis=-1) - trim_m, _pixels(quads[seen]), colours


def _colour(rng: np.random.Generator, hsv: tuple[Hsv, Hsv] = MUTED_HSV) -> Floats:
    return 255 * np.array(colorsys.hsv_to_rgb(*rng.uniform(*hsv, size=3)))


def _room(rng: np.random.Generator) -> Pixels:
    """A wall, with rectangles for furniture."""
    picture = np.empty((*SIZE[::-1], 3), np.uint8)
    cv2.rectangle(picture, (0, 0), SIZE, _colour(rng).tolist(), cv2.FILLED)
    for _ in range(rng.integers(8, 25)):
        x, y, width, height = rng.integers((-100, -100, 30, 30), (SIZE[0], 700, 420, 420)).tolist()
        cv2.rectangle(picture, (x, y), (x + width, y + height), _colour(rng).tolist(), cv2.FILLED)
    return picture


def _lay_top(picture: Pixels, rng: np.random.Generator) -> None:
    """Wood, a checked cloth or speckled stone."""
    rows, columns = np.indices(TOP_TEXELS)
    seed, colour, period = int(rng.integers(2**31)), _colour(rng), rng.integers(8, 30)
    speckle = noise(TOP_TEXELS, (0.9, 0.9), seed)
    match rng.integers(3):
        case 0:
            colour = _colour(rng, WOOD_HSV)
            pattern = 0.18 * noise(TOP_TEXELS, (1, 14), seed) + 0.5 * (rows % (3 * period) == 0)
        case 1:
            pattern = 0.25 * (rows // period % 2 + columns // period % 2 - 1)
        case _:
            pattern = 0.12 * noise(TOP_TEXELS, (5, 5), seed)
    top = blend(colour, 0.6 * colour, 0.4 + pattern + 0.09 * speckle).astype(np.uint8)

    left, right, far = rng.uniform((-0.9, 0.55, 0.9), (-0.55, 0.9, 1.2))
    skew = rng.uniform(-0.06, 0.06)
    edge = [[left, far + skew, 0], [right, far - skew, 0], [right, 0.02, 0], [left, 0.02, 0]]
    texels = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * TOP_TEXELS[::-1]
    _paste(top, texels, picture, _pixels(np.array(edge)))


def _paste(texture: MatLike, texels: Floats, onto: MatLike, corners: Floats) -> None:
    homography = cv2.getPerspectiveTransform(texels.astype(np.float32), corners.astype(np.float32))
    size = onto.shape[1::-1]
    cv2.warpPerspective(texture, homography, size, onto, borderMode=cv2.BORDER_TRANSPARENT)


def _lay_sheet(picture: Pixels, sheet: Sheet) -> None:
    """Drawn large and then shrunk, so that a tag's edges fall between pixels as a camera's do."""
    corners = _pixels(sheet.corners)
    x0, y0 = np.floor(corners.min(axis=0)).astype(int)
    x1, y1 = np.ceil(corners.max(axis=0)).astype(int)
    patch = picture[y0:y1, x0:x1]
    large = cv2.resize(patch, None, fx=SHEET_ZOOM, fy=SHEET_ZOOM, interpolation=cv2.INTER_NEAREST)
    texels = len(sheet.picture) * (SQUARE[:, ::-1] + 0.5) - 0.5
    printed = cv2.convertScaleAbs(sheet.picture, alpha=0.72, beta=40)
    _paste(printed, texels, large, SHEET_ZOOM * (corners - (x0, y0)) - 0.5)
    patch[:] = cv2.resize(large, patch.shape[1::-1], interpolation=cv2.INTER_AREA)


def _shadows(table: Sequence[TableObject], light: Floats, rng: np.random.Generator) -> Floats:
    """How deep in shadow the table is, from 0 to 1, in a smaller picture."""
    mask = np.zeros((SIZE[1] // SHADE_SHRINK, SIZE[0] // SHADE_SHRINK), np.uint8)
    for part in (part for thing in table for part in thing.parts):
        cast = _pixels(part.points - part.points[..., 2:] * light / light[2]) / SHADE_SHRINK
        for band in np.hstack([cast[:-1], cast[1:]]).astype(np.int32):
            cv2.fillConvexPoly(mask, cv2.convexHull(band), (255,))
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), rng.uniform(1, 4)) / 255)


def _dimmed(picture: Pixels, gain: Floats) -> Pixels:
    """Multiplies by a smaller picture of gains below 2, stretched to fit."""
    levels = np.broadcast_to(128 * gain, (*gain.shape[:2], 3)).astype(np.uint8, order="C")
    return np.asarray(cv2.multiply(picture, cv2.resize(levels, SIZE), scale=1 / 128))
