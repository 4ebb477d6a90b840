"""How often simulated grasp looks and reading commit, on one object and without video.

python -m tools.unsteady_looks
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.records import FrameInfo, Gaze, GazeMap, Intention, Scene, SceneObject
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.intention.scoring import PretrainedModel
from girsdf_ros.sim.wearer import behaviour as wearer
from girsdf_ros.sim.wearer.eyes import GAZE_RATE_HZ, scan_path, wander

Degrees = NDArray[np.complex128]
"""x + iy from the middle of the picture, at each of `TIMES`."""

SECONDS, GRASP_S = 8, 5
TIMES = np.arange(SECONDS * GAZE_RATE_HZ) / GAZE_RATE_HZ
FOCAL_PX, SIDE_PX, BOOK_DEG = 766.3, 1088, 14
TRACKERS = {"an Invisible": (0.0, 1), "200 Hz": (0.35, 1), "67 Hz": (0.3, 3), "29 Hz": (0.2, 7)}
"""White noise in degrees, and one in how many samples is taken. The first has the simulator's."""
BLINK_RATE_HZ, BLINK_S = 0.25, (0.1, 0.25)
SEEDS = 10


def watch(
    gaze_deg: Degrees,
    settings: Settings,
    every: int = 1,
    book: Callable[[float], complex] = lambda _: 0j,
) -> list[Intention]:
    """Those of 30 frames a second. `book` gives the middle of the one object at each time."""

    def pixels(degrees: Degrees) -> NDArray[np.float64]:
        return SIDE_PX / 2 + FOCAL_PX * np.radians(np.column_stack([degrees.real, degrees.imag]))

    gaze = Gaze(TIMES[: len(gaze_deg)], pixels(gaze_deg))[::every]
    align, score = (
        GazeAlignment(settings.gaze_alignment),
        PretrainedModel(settings.gaze_yolo, False),
    )
    fuse, intentions = Fusion(settings.fusion), []
    for time in np.arange(0, gaze.time[-1], 1 / 30).tolist():
        corners = book(time) + np.array([-1 - 1j, 1 + 1j]) * BOOK_DEG / 2
        (x0, y0), (x1, y1) = pixels(corners).tolist()
        objects = (SceneObject(1, "book", (x0, y0, x1, y1)),)
        info = FrameInfo(time, SIDE_PX, SIDE_PX, FOCAL_PX)
        scene = Scene(info, None, gaze.between(time - 2, time), GAZE_RATE_HZ / every, objects)
        gaze_map = GazeMap(align.step(scene), np.empty(0, np.uint8))
        intentions.append(fuse.step(score.step(scene, gaze_map)))
    return intentions


def fixations(places: Degrees, each_s: float | NDArray[np.float64]) -> Degrees:
    onsets = np.cumsum(np.broadcast_to(each_s, len(places)))[:-1].tolist()
    path = scan_path(TIMES, onsets, list(np.column_stack([places.real, places.imag])))
    return np.asarray(path @ [1, 1j], complex)


def words(count: int, per_line: int, step_deg: float, line_deg: float = 0.6) -> Degrees:
    """Where a reader's first fixations fall, on a block of text in the middle of the object."""
    line, word = np.divmod(np.arange(count), per_line)
    return step_deg * (word - (per_line - 1) / 2) + 1j * line_deg * (line - line[-1] / 2)


def tremor(hertz: float, degrees: float) -> Degrees:
    return np.asarray(degrees * np.sin(2 * np.pi * hertz * TIMES), complex)


def nystagmus(hertz: float, degrees: float) -> Degrees:
    """A slow drift, and a jump back in 30 ms."""
    beat = np.interp(TIMES * hertz % 1, [0, 1 - 0.03 * hertz, 1], [-0.5, 0.5, -0.5])
    return np.asarray(degrees * beat, complex)


def scatter(rng: Generator, count: int, degrees: float) -> Degrees:
    return rng.normal(0, degrees, (count, 2)) @ np.array([1, 1j])


def _refixating(scatter_deg: float, each_s: float, rng: Generator) -> Degrees:
    return fixations(scatter(rng, 40, scatter_deg), each_s * rng.lognormal(0, 0.35, 40))


def _jerking(rng: Generator) -> Degrees:
    places = np.ravel([np.zeros(12), rng.uniform(0.7, 2.5, 12) * rng.choice([-1, 1], 12)], "F")
    return fixations(places + 0j, np.ravel([rng.uniform(0.3, 0.8, 12), np.full(12, 0.22)], "F"))


def _reading(per_line: int, step_deg: float, each_s: float, rng: Generator) -> Degrees:
    """Fixations vary in place and length, and one in ten goes back a word."""
    count = round(SECONDS / each_s) + 4
    order = np.cumsum(np.where(rng.random(count) < 0.1, -1, 1)).clip(0, count - 1)
    places = words(count, per_line, step_deg)[order] + step_deg * rng.normal(0, 0.15, count)
    return fixations(places, each_s * rng.lognormal(0, 0.3, count))


GRASPS: dict[str, Callable[[Generator], Degrees]] = {
    "refixations of 0.4 deg": partial(_refixating, 0.4, 0.9),
    "microsaccades": partial(_refixating, 0.3, 0.4),
    "tremor": lambda rng: tremor(rng.uniform(1, 9), rng.uniform(0.5, 2)),
    "nystagmus": lambda rng: nystagmus(rng.uniform(1, 5), rng.uniform(1, 5)),
    "square-wave jerks": _jerking,
}
READINGS: dict[str, Callable[[Generator], Degrees]] = {
    "steps of 2 deg": partial(_reading, 5, 2.0, 0.25),
    "steps of 1 deg": partial(_reading, 5, 1.0, 0.25),
    "two steps a second": partial(_reading, 5, 1.5, 0.5),
    "steps of 0.6 deg": partial(_reading, 6, 0.6, 0.25),
    "two fixations a line": partial(_reading, 2, 2.0, 0.3),
}


def commits(eyes: Callable[[Generator], Degrees], seconds: int, tracker: str, seed: int) -> bool:
    rng, (noise_deg, every) = np.random.default_rng(seed), TRACKERS[tracker]
    gaze = eyes(rng) * np.exp(2j * np.pi * rng.random()) + scatter(rng, len(TIMES), noise_deg)
    if not noise_deg:
        gaze += wearer.JITTER_DEG * wander(rng, len(TIMES), 2, wearer.JITTER_S) @ [1, 1j]
        gaze += wearer.DRIFT_DEG * wander(rng, len(TIMES), 2, wearer.DRIFT_S) @ [1, 1j]
    for start in rng.uniform(0, SECONDS, rng.poisson(BLINK_RATE_HZ * SECONDS)):
        gaze[slice(*TIMES.searchsorted([start, start + rng.uniform(*BLINK_S)]))] = np.nan
    return any(i.committed for i in watch(gaze[: seconds * GAZE_RATE_HZ], load_settings(), every))


def main() -> None:
    for title, looks, seconds in (("grasp looks", GRASPS, GRASP_S), ("reading", READINGS, SECONDS)):
        print(f"Commits in {SEEDS * len(TRACKERS)} simulated {title} of {seconds} s")
        for name, eyes in looks.items():
            found = [commits(eyes, seconds, t, seed) for t in TRACKERS for seed in range(SEEDS)]
            print(f"  {name}: {sum(found)}", flush=True)


if __name__ == "__main__":
    main()
