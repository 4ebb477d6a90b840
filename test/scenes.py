"""Small made-up inputs."""

import json

import cv2
import numpy as np

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import FrameInfo
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.sources.recordings import open_recording

TABLE = {
    3: ("cup", (200, 500, 320, 640)),
    7: ("bottle", (500, 400, 580, 660)),
    9: ("apple", (800, 540, 900, 640)),
}
CUP, BOTTLE, APPLE, NOTHING, LOST = (260, 570), (540, 530), (850, 590), (540, 120), None


def info(time, **changes):
    """A frame of a Pupil Invisible."""
    return FrameInfo(time, **{"width": 1088, "height": 1080, "focal_px": 766.3, **changes})


def texture(height, width, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def write_gaze(folder, looks, rate_hz=200, noise_px=3.0):
    """`looks` are (point or LOST, seconds), one after the other."""
    folder.mkdir(parents=True, exist_ok=True)
    random, lines, start = np.random.default_rng(0), ["time,x,y"], 0.0
    for point, seconds in looks:
        for sample in range(round(start * rate_hz), round((start + seconds) * rate_hz)):
            xy = ("", "") if point is LOST else np.round(point + random.normal(0, noise_px, 2), 2)
            lines.append(f"{sample / rate_hz:.4f},{xy[0]},{xy[1]}")
        start += seconds
    (folder / "gaze.csv").write_text("\n".join(lines) + "\n")
    return folder


def write_table_recording(folder, looks, objects=TABLE, **gaze_options):
    """A plain recording without video."""
    write_gaze(folder, looks, **gaze_options)
    rows = [f"0,{id_},{label},{','.join(map(str, box))}" for id_, (label, box) in objects.items()]
    (folder / "objects.csv").write_text("\n".join(["time,object_id,label,x0,y0,x1,y1", *rows]))
    (folder / "recording.json").write_text(json.dumps({"width": 1088, "height": 1080}))
    return folder


def steps_of(source, overrides=None):
    return run_recording(open_recording(source), load_settings(overrides))


def intentions_of(source, overrides=None):
    return [step.intention for step in steps_of(source, overrides)]


def commits(intentions):
    """The label of each commit, in order."""
    return list({i.commit_id: i.label for i in intentions if i.committed}.values())
