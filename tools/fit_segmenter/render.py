"""Ray-traces a laid table from where a seated person's head might be, with each pixel's id."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from girsdf_ros.core.records import Pixels
from tools.fit_segmenter import prints
from tools.fit_segmenter.network import SIDE
from tools.fit_segmenter.piles import BALL, BOX, Solid

FAR = 1e4


class Scene:
    def __init__(self, solids: Sequence[Solid]) -> None:
        def column(values: Sequence[object]) -> Tensor:
            return torch.tensor(np.array(values), dtype=torch.float32)

        self.solids = solids
        self.to_unit = column([s.turn.as_matrix() / s.half_size for s in solids])
        self.centre = column([s.centre for s in solids])
        self.shape, self.taper = (
            column([s.shape for s in solids]),
            column([s.taper for s in solids]),
        )

    def trace(self, start: Tensor, way: Tensor) -> tuple[Tensor, Tensor]:
        """The distance along each ray to the first solid, and that solid's row."""
        nearest, rows = torch.full((len(way),), FAR), torch.zeros(len(way), dtype=torch.long)
        start = start.expand_as(way)
        start_along, start_squared = (start * way).sum(1), (start * start).sum(1)
        for row, (solid, centre) in enumerate(zip(self.solids, self.centre, strict=True)):
            # Only the rays that pass through its bounding sphere are traced.
            radius = float(np.linalg.norm(solid.half_size)) * (1 + abs(solid.taper))
            along = way @ centre - start_along
            missed_by = start_squared - 2 * start @ centre + centre @ centre - along * along
            near = (missed_by < radius**2).nonzero()[:, 0]
            local = (start[near] - centre) @ self.to_unit[row], way[near] @ self.to_unit[row]
            distance = _to_box(*local) if solid.shape == BOX else _to_round(solid, *local)
            closer = distance < nearest[near]
            nearest[near[closer]], rows[near[closer]] = distance[closer], row
        return nearest, rows

    def surface(self, points: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At each point: the normal, which of three faces it is on, and where on that face."""
        to_unit, shape = self.to_unit[rows], self.shape[rows]
        local = ((points - self.centre[rows])[:, :, None] * to_unit).sum(1)
        face = local.abs().argmax(-1)
        flat = (shape == BOX) | ((shape != BALL) & (local[:, 2].abs() > 0.998))
        face = face.where(shape == BOX, 2 * flat)
        round_normal = local.clone()
        round_normal[:, 2] = local[:, 2].where(shape == BALL, -self.taper[rows])
        normal = functional.one_hot(face, 3).float().where(flat[:, None], round_normal)
        across = local.gather(1, torch.stack([(face + 1) % 3, (face + 2) % 3], 1))
        around = torch.stack([local[:, 1].atan2(local[:, 0]) / np.pi, local[:, 2]], 1)
        normal = functional.normalize((to_unit * normal[:, None]).sum(2), dim=-1)
        return normal, face, across.where(flat[:, None], around)


def _to_box(start: Tensor, way: Tensor) -> Tensor:
    middle, half = -start / way, 1 / way.abs()
    enters, leaves = (middle - half).amax(1), (middle + half).amin(1)
    return enters.where((enters < leaves) & (enters > 0), FAR)


def _to_round(solid: Solid, start: Tensor, way: Tensor) -> Tensor:
    (x, y, z), (dx, dy, dz), is_ball = start.unbind(1), way.unbind(1), solid.shape == BALL
    radius, growth = 1 + solid.taper * z, solid.taper * dz
    a = dx * dx + dy * dy + is_ball * dz * dz - growth * growth
    b = x * dx + y * dy + is_ball * z * dz - radius * growth
    root = (b * b - a * (x * x + y * y + is_ball * z * z - radius * radius)).sqrt()
    hits = [t.where((z + t * dz).abs() <= 1, FAR) for t in ((-b - root) / a, (-b + root) / a)]
    for end in () if is_ball else (-1,) if solid.hollow else (-1, 1):
        t = (end - z) / dz
        on_cap = (x + t * dx) ** 2 + (y + t * dy) ** 2 < (1 + solid.taper * end) ** 2
        hits.append(t.where(on_cap, FAR))
    return torch.stack([t.where(t > 0, FAR) for t in hits]).amin(0)


def textures_of(
    solids: Sequence[Solid], photos: Sequence[Pixels], rng: np.random.Generator
) -> Pixels:
    """Three faces for each solid. An object's parts usually match, and so may two objects."""
    packages: dict[int, list[Pixels]] = {}
    faces = []
    for solid in solids:
        if solid.finish != "package":
            faces.append(
                [prints.card(rng) if solid.finish == "card" else prints.surface(photos, rng)] * 3
            )
            continue
        if solid.id not in packages or rng.random() < 0.4:
            twin = packages.get(solid.id - 1) if rng.random() < 0.08 else None
            packages[solid.id] = twin or prints.package(photos, rng)
        faces.append(packages[solid.id])
    return np.array(faces)


def render(
    solids: Sequence[Solid], photos: Sequence[Pixels], rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """A BGR image, (3, SIDE, SIDE), and its ids. A photograph shows where no solid does."""
    scene, textures = Scene(solids), torch.tensor(textures_of(solids, photos, rng))
    eye, axes = (torch.tensor(values, dtype=torch.float32) for values in _camera(rng))
    steps = torch.linspace(-1, 1, SIDE)
    grid = torch.stack([*torch.meshgrid(steps, steps, indexing="xy"), torch.ones(SIDE, SIDE)], -1)
    way = functional.normalize(grid.reshape(-1, 3) @ axes)
    distance, rows = scene.trace(eye, way)
    points = eye + distance[:, None].clamp(max=20) * way
    normal, face, place = scene.surface(points, rows)
    normal = normal * -(normal * way).sum(-1, keepdim=True).sign()
    texel = ((place + 1) / 2 * prints.SIDE).long().clamp(0, prints.SIDE - 1)
    paint = textures[rows, face, texel[:, 1], texel[:, 0]].float()

    lamp = functional.normalize(torch.tensor([*rng.normal(0, 0.6, 2), 1.0]).float(), dim=0)
    open_sky, lit = _shadows(scene, points, normal, lamp, rng.uniform(0.03, 0.4))
    sky = rng.uniform(0.45, 0.95)
    light = sky * (0.3 + 0.7 * open_sky) * (0.85 + 0.15 * normal[:, 2])
    light += (1.2 - sky) * lit * (normal @ lamp).clamp(min=0)
    shine = (normal * functional.normalize(lamp - way)).sum(-1).clamp(min=1e-2) ** rng.uniform(
        6, 18
    )
    image = (paint + rng.uniform(0, 110) * shine[:, None] ** 2) * light[:, None] ** 0.6

    hit, behind = distance < FAR, torch.tensor(prints.piece_of(photos, SIDE, SIDE, rng))
    image = image.where(hit[:, None], behind.reshape(-1, 3))
    ids = torch.tensor([solid.id for solid in solids])[rows] * hit
    return image.clamp(0, 255).T.reshape(3, SIDE, SIDE).byte(), ids.reshape(SIDE, SIDE).byte()


def _shadows(
    scene: Scene, points: Tensor, normal: Tensor, lamp: Tensor, softness: float
) -> tuple[Tensor, Tensor]:
    """How much of the sky, and of the lamp, each point sees. Each pixel of a block of four casts
    one ray, and the results are then blurred together."""
    ways = functional.normalize(normal + functional.normalize(torch.randn_like(normal)))
    ways = ways.reshape(SIDE, SIDE, 3)
    ways[::2, ::2] = functional.normalize(lamp + softness * torch.randn_like(ways[::2, ::2]), dim=2)
    clear = scene.trace(points + 5e-4 * normal, ways.reshape(-1, 3))[0].reshape(SIDE, SIDE) > 0.4
    lit = clear[::2, ::2].float()
    open_sky = (4 * functional.avg_pool2d(clear[None].float(), 2)[0] - lit) / 3
    both = functional.avg_pool2d(torch.stack([open_sky, lit]), 3, 1, 1, count_include_pad=False)
    open_sky, lit = functional.interpolate(both[None], SIDE, mode="bilinear")[0].flatten(1)
    return open_sky, lit


def _camera(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Its place, and the rows right, down and ahead, scaled to its field of view."""
    pitch, yaw = np.radians(rng.uniform(18, 68)), rng.normal(0, 0.35)
    ahead = np.array([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), -np.sin(pitch)])
    right = np.cross(ahead, [rng.normal(0, 0.04), 0, 1])
    right /= np.linalg.norm(right)
    distance, half_view = rng.uniform(0.55, 1.3), np.exp(rng.uniform(np.log(0.22), np.log(0.85)))
    eye = np.append(rng.normal(0, 0.06, 2), 0.07) - distance * ahead
    spread = half_view / distance
    return eye, np.array([spread * right, spread * np.cross(ahead, right), ahead])
