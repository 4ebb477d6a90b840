"""Make the bundled demo recording. Run `python -m tools.demo` from the repository's root.

Needs girsdf, mitsuba and three to four minutes of CPU.
"""

import argparse
from pathlib import Path

import numpy as np

from girsdf_ros.sim.ground_truth import write_boxes, write_gaze
from girsdf_ros.sim.table.camera import STILL_CAMERA
from girsdf_ros.sim.table.demo_table import lay_table
from girsdf_ros.sim.table.sheets import lay_sheets, write_lens
from girsdf_ros.sim.table.video import FRAME_RATE_HZ, write_video
from girsdf_ros.sources.recordings.writing import write_subject, write_trials

from .scene import render
from .video import view
from .wearer import DURATION_S, GAZE_TIMES, Wearer

BUNDLED = Path(__file__).resolve().parents[2] / "resource" / "demo"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.demo", description=__doc__)
    parser.add_argument("--out", type=Path, default=BUNDLED, help="folder of the recording")
    parser.add_argument("--samples", type=int, default=36, help="paths a pixel; 1 for a preview")
    parser.add_argument("--seed", type=int, default=0, help="of the wearer's sway and gaze noise")
    parser.add_argument("--still", type=Path, help="an .npy that keeps the path-traced picture")
    options = parser.parse_args()
    out: Path = options.out
    out.mkdir(parents=True, exist_ok=True)

    objects = lay_table()
    wearer = Wearer(objects, options.seed)
    frame_times = np.arange(round(DURATION_S * FRAME_RATE_HZ), dtype=float) / FRAME_RATE_HZ
    heads = wearer.head(frame_times)

    if options.still and options.still.exists():
        still = np.load(options.still)
    else:
        still = render(objects, lay_sheets(), STILL_CAMERA, options.samples)
        if options.still:
            np.save(options.still, still)
    write_video(out / "scene.mp4", (view(still, head) for head in heads), "slow", crf=26)
    write_gaze(out / "gaze.csv", GAZE_TIMES, wearer.gaze_px())
    write_boxes(out / "objects.csv", objects, frame_times, heads)
    write_trials(out / "trials.csv", wearer.trials())
    write_lens(out)
    write_subject(out, "simulated")


if __name__ == "__main__":
    main()
