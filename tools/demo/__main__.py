"""Make the bundled demo recording. Run `python -m tools.demo` from the repository's root.

Needs mitsuba, av, opencv-python-headless, numpy and scipy, and three to four minutes of CPU.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from .camera import STILL_CAMERA
from .objects import lay_table
from .scene import render
from .tables import write_gaze, write_objects, write_trials
from .video import FRAME_RATE_HZ, write_video
from .wearer import DURATION_S, GAZE_TIMES, Wearer

BUNDLED = Path(__file__).resolve().parents[2] / "resource" / "demo"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=BUNDLED, help="folder of the recording")
    parser.add_argument("--samples", type=int, default=36, help="paths a pixel; 1 for a preview")
    parser.add_argument("--seed", type=int, default=0, help="of the wearer's sway and gaze noise")
    options = parser.parse_args()
    out: Path = options.out
    out.mkdir(parents=True, exist_ok=True)

    objects = lay_table()
    wearer = Wearer(objects, options.seed)
    frame_times = np.arange(round(DURATION_S * FRAME_RATE_HZ), dtype=float) / FRAME_RATE_HZ
    heads = wearer.head(frame_times)

    write_video(out / "scene.mp4", render(objects, STILL_CAMERA, options.samples), heads)
    write_gaze(out / "gaze.csv", GAZE_TIMES, wearer.gaze_px())
    write_objects(out / "objects.csv", objects, frame_times, heads)
    write_trials(out / "trials.csv", wearer.trials())
    (out / "recording.json").write_text(json.dumps({"subject": "simulated"}) + "\n")


if __name__ == "__main__":
    main()
