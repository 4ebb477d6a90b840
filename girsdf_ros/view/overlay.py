"""Draws the gaze map, the objects and the intention on a scene image."""

import cv2
import numpy as np

from girsdf_ros.core.records import Action, Intention, Pixels, ScoredObjects

WHITE, BLACK = (255, 255, 255), (20, 20, 20)
ACTION_COLOURS = {
    Action.NONE: (200, 200, 200),
    Action.VIEW: (255, 190, 70),
    Action.GRASP: (0, 170, 255),
}
COMMITTED_COLOUR = (90, 220, 60)
BACKDROP = 60
FONT = cv2.FONT_HERSHEY_SIMPLEX


def describe(intention: Intention) -> str:
    if intention.action is Action.NONE:
        return "no target"
    verb = "commit" if intention.committed else intention.action.name.lower()
    return f"{verb}: {intention.label} #{intention.object_id}"


def backdrop(width: int, height: int) -> Pixels:
    """Stands in for the image of a recording without video."""
    return np.full((height, width, 3), BACKDROP, np.uint8)


def draw(image: Pixels, gaze_map: Pixels, scored: ScoredObjects, intention: Intention) -> None:
    """In place, on a BGR image of the whole scene at any size."""
    height, width = image.shape[:2]
    unit = max(1, round(width / 500))
    colour = COMMITTED_COLOUR if intention.committed else ACTION_COLOURS[intention.action]
    _draw_gaze_map(image, gaze_map)
    for item in scored.objects:
        x0, y0, x1, y1 = (round(side * width / scored.info.width) for side in item.box)
        is_target = item.id == intention.object_id
        shade = colour if is_target else WHITE
        cv2.rectangle(image, (x0, y0), (x1, y1), shade, 2 * unit if is_target else unit // 2 + 1)
        for piece in scored.outlines.get(item.id, ()):
            corners = (piece * width / scored.info.width).round().astype(np.int32)
            cv2.polylines(image, [corners], True, shade, unit // 2 + 1, cv2.LINE_AA)
        write_tab(image, f"{item.label} #{item.id}", (x0, y0), shade, 0.32 * unit)

    caption = ": ".join(filter(None, (describe(intention), scored.doubt)))
    write_tab(image, caption, (0, height - 8 * unit), colour, 0.6 * unit)
    image[-8 * unit :] = BLACK
    image[-8 * unit :, : round(width * intention.commit_progress)] = colour


def _draw_gaze_map(image: Pixels, gaze_map: Pixels) -> None:
    # Blending only where there is gaze is many times quicker than blending the whole image.
    x, y, width, height = cv2.boundingRect(gaze_map)
    scale_y, scale_x = np.divide(image.shape[:2], gaze_map.shape)
    rows = slice(round(y * scale_y), round((y + height) * scale_y))
    patch = image[rows, round(x * scale_x) : round((x + width) * scale_x)]
    if patch.size:
        heat = cv2.resize(gaze_map[y : y + height, x : x + width], patch.shape[1::-1])
        opacity = np.minimum(heat[..., None] / np.float32(110), 0.7)
        patch[:] = patch * (1 - opacity) + cv2.applyColorMap(heat, cv2.COLORMAP_AUTUMN) * opacity


def write_tab(
    image: Pixels, text: str, corner: tuple[int, int], colour: tuple[int, int, int], size: float
) -> None:
    """Dark text on a coloured tab with `corner` at its lower left, kept below the image's top."""
    weight = max(1, round(1.5 * size))
    (width, height), below = cv2.getTextSize(text, FONT, size, weight)
    x, y = corner[0], max(corner[1], height + 2 * below)
    cv2.rectangle(image, (x, y - height - 2 * below), (x + width + 2 * below, y), colour, -1)
    cv2.putText(image, text, (x + below, y - below), FONT, size, BLACK, weight, cv2.LINE_AA)
