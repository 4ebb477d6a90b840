"""Path-traces the table once, from the resting head, with Mitsuba 3."""

from collections.abc import Sequence
from typing import Any

import cv2
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table.camera import EYE, REST, Pinhole
from girsdf_ros.sim.table.objects import Part, TableObject
from girsdf_ros.sim.table.shapes import facets
from girsdf_ros.sim.table.sheets import Sheet

from . import textures

Plugin = dict[str, Any]

# Gloss and contact shadows need more paths than the open table does.
OBJECT_EFFORT = 4
MARGIN_PX = 10


def render(
    objects: Sequence[TableObject], sheets: Sequence[Sheet], camera: Pinhole, samples: int
) -> NDArray[np.uint8]:
    """An sRGB picture of the objects in their room, with `samples` paths a pixel."""
    mi.set_variant("scalar_rgb")
    parts = [part for thing in objects for part in thing.parts]
    scene = mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": 5},
            **_room(),
            **{f"part_{number}": _mesh(part) for number, part in enumerate(parts)},
            **{f"sheet_{number}": _paper(sheet) for number, sheet in enumerate(sheets)},
        }
    )
    radiance = _trace(scene, camera, samples, (0, 0, camera.width, camera.height))
    for thing in objects:
        box = camera.bounds(REST.inv().apply(thing.points - EYE))
        x0, y0, x1, y1 = (int(edge) for edge in box + np.array([-1, -1, 1, 1]) * MARGIN_PX)
        radiance[y0:y1, x0:x1] = _trace(scene, camera, samples * OBJECT_EFFORT, (x0, y0, x1, y1))
    return _develop(radiance)


def _trace(scene: Any, camera: Pinhole, samples: int, box: tuple[int, int, int, int]) -> Floats:
    x0, y0, x1, y1 = box
    sensor = {
        "type": "perspective",
        "fov": float(np.degrees(2 * np.arctan(camera.width / 2 / camera.focal_px))),
        "to_world": mi.ScalarTransform4f().look_at(
            EYE.tolist(), (EYE + REST.apply([0, 0, 1])).tolist(), [0, 0, 1]
        ),
        "film": {
            "type": "hdrfilm",
            "width": camera.width,
            "height": camera.height,
            "crop_offset_x": x0,
            "crop_offset_y": y0,
            "crop_width": x1 - x0,
            "crop_height": y1 - y0,
            "sample_border": True,
            "rfilter": {"type": "tent"},
        },
        "sampler": {"type": "multijitter", "sample_count": samples},
    }
    return np.array(mi.render(scene, sensor=mi.load_dict(sensor), seed=0), dtype=float)


def _room() -> dict[str, Plugin]:
    origin = mi.ScalarTransform4f()
    wood = {"type": "bitmap", "bitmap": _bitmap(textures.wood())}
    return {
        "daylight": {
            "type": "envmap",
            "bitmap": _bitmap(textures.daylight()),
            "to_world": origin.rotate([1, 0, 0], 90).rotate([0, 1, 0], 180),
        },
        "table": {
            "type": "cube",
            "to_world": origin.translate([0, 0.59, -0.02]).scale([0.56, 0.45, 0.02]),
            "bsdf": _varnished(wood, roughness=0.42),
        },
        "wall": {
            "type": "rectangle",
            "to_world": origin.translate([0, 1.2, 0]).rotate([1, 0, 0], 90).scale([3, 0.9, 1]),
            "bsdf": _matte([0.7, 0.74, 0.74]),
        },
        "floor": {
            "type": "rectangle",
            "to_world": origin.translate([0, 0, -0.74]).scale(3),
            "bsdf": _matte([0.3, 0.29, 0.28]),
        },
    }


def _mesh(part: Part) -> Any:
    properties = mi.Properties()
    colour = {"type": "mesh_attribute", "name": "vertex_colour"}
    properties["bsdf"] = mi.load_dict(_varnished(colour, part.roughness))
    vertices = np.arange(part.points.size // 3, dtype=float).reshape(part.points.shape[:2])
    quads = facets(vertices).reshape(-1, 4)
    faces = np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    mesh = mi.Mesh("part", vertices.size, len(faces), properties, has_vertex_normals=True)
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = part.points.astype(np.float32).ravel()
    buffers["faces"] = faces.astype(np.uint32).ravel()
    buffers.update()
    mesh.recompute_vertex_normals()
    colours = np.broadcast_to(part.colour, part.points.shape)
    mesh.add_attribute("vertex_colour", 3, colours.ravel().tolist())
    return mesh


def _paper(sheet: Sheet) -> Plugin:
    top_left, top_right, _, bottom_left = sheet.corners
    to_world = np.eye(4)
    to_world[:3, 0], to_world[:3, 1] = (top_right - top_left) / 2, (top_left - bottom_left) / 2
    to_world[:3, 3] = sheet.corners.mean(axis=0) + np.array([0, 0, 1e-4])
    # A texture's first row lies along the rectangle's lowest y.
    printed = _bitmap(0.03 + 0.72 * (sheet.picture[::-1] / 255) ** 2.2)
    return {
        "type": "rectangle",
        "to_world": mi.ScalarTransform4f(to_world.tolist()),
        "bsdf": {"type": "diffuse", "reflectance": {"type": "bitmap", "bitmap": printed}},
    }


def _varnished(colour: Plugin, roughness: float) -> Plugin:
    return {"type": "principled", "base_color": colour, "roughness": roughness, "specular": 0.4}


def _matte(colour: list[float]) -> Plugin:
    return {"type": "diffuse", "reflectance": {"type": "rgb", "value": colour}}


def _bitmap(picture: Floats) -> Any:
    return mi.Bitmap(picture.astype(np.float32))


def _develop(radiance: Floats) -> NDArray[np.uint8]:
    """Roll off the highlights, apply gamma, and remove the noise that would cost video bits."""
    light = radiance.clip(0)
    picture = (255 * (light / (1 + light**3) ** (1 / 3)) ** (1 / 2.2)).round().astype(np.uint8)
    return np.asarray(cv2.fastNlMeansDenoising(picture, None, 3.5, 5, 15), dtype=np.uint8)
