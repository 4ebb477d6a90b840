import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from girsdf_ros import api
from girsdf_ros.core.config.profile import write_profile
from girsdf_ros.core.files.intention_table import intention_table
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.sources.recordings import open_recording
from test.graph import girsdf
from test.recordings.reading import all_gaze
from test.scenes import BOTTLE, CUP, commits, texture, write_table_recording

MODEL = "gaze-yolo-demo"
IMAGE = texture(120, 160)
TIMES = np.arange(3) / 30
GAZE = np.column_stack([np.arange(20) / 200, np.full((20, 2), 50.0)])


def as_csv(results, path):
    with intention_table(path) as add_row:
        for result in results:
            add_row(result.intention)
    return path.read_text()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Part of the demo as a bag, whose JPEG frames decode to the same arrays for everyone."""
    bag, demo = tmp_path_factory.mktemp("clip") / "bag", open_recording("demo")
    write_bag(islice(demo.frames(), 150, 190), demo.gaze(), bag)
    frames, gaze = list(open_recording(bag).frames()), all_gaze(bag)
    images = [frame.picture.to_ndarray() for frame in frames]
    return bag, images, [frame.time for frame in frames], np.column_stack([gaze.time, gaze.xy])


def test_arrays_give_the_results_of_the_command_in_either_channel_order(clip, tmp_path):
    bag, images, times, gaze = clip
    done = girsdf("run", bag, "--model", MODEL, "--out", tmp_path / "command.csv")
    assert done.returncode == 0, done.stderr
    expected = (tmp_path / "command.csv").read_text()
    assert ",cup," in expected

    lens = tmp_path / "scene_camera.json"
    focal = next(open_recording(bag).frames()).camera.fx
    matrix = [[focal, 0, 544], [0, focal, 540], [0, 0, 1]]
    lens.write_text(f'{{"camera_matrix": {matrix}, "dist_coefs": [0, 0, 0, 0]}}')
    for channels, frames in (("bgr", images), ("rgb", (image[..., ::-1] for image in images))):
        results = api.run_frames(
            frames, times, gaze[::-1], channels=channels, scene_camera=lens, model=MODEL
        )
        assert as_csv(results, tmp_path / f"{channels}.csv") == expected


def test_options_combine_as_on_the_command_line(tmp_path):
    source = write_table_recording(tmp_path / "in", [(CUP, 4), (BOTTLE, 4)])
    write_profile(profile := tmp_path / "p.yaml", "p", {"grasp_dwell_s": 5, "offset_x_deg": 1})
    (config := tmp_path / "c.yaml").write_text("fusion: {commit_s: 0.5, fusion: hmm}")
    girsdf(
        *("run", source, "--out", tmp_path / "command.csv", "--fusion", "none"),
        *("--targets", "bottle,apple", "--profile", profile, "--config", config),
        *("--set", "gaze_yolo.grasp_dwell_s=0.5"),
    )
    options = {"fusion": "none", "targets": ["bottle", "apple"], "profile": profile}
    parameters = {"gaze_yolo.grasp_dwell_s": 0.5}
    results = list(api.run(source, config=config, parameters=parameters, **options))
    assert as_csv(results, tmp_path / "api.csv") == (tmp_path / "command.csv").read_text()
    assert commits(result.intention for result in results) == ["bottle"]
    assert max(results[-1].objects, key=lambda item: item.view).label == "bottle"
    assert results[-1].draw().shape == (1080, 1088, 3)


def test_a_drawing_is_rgb_and_of_its_own_frame_even_if_the_array_is_filled_again():
    def frames():
        image = np.zeros_like(IMAGE)
        for red in (50, 100, 150):
            image[..., 2] = red
            yield image

    results = list(api.run_frames(frames(), TIMES, GAZE, channels="bgr", model=MODEL))
    drawn = [result.draw() for result in results]
    assert [image[5, -5].tolist() for image in drawn] == [[50, 0, 0], [100, 0, 0], [150, 0, 0]]
    assert drawn[-1][50, 50].tolist() != [150, 0, 0]
    assert (results[-1].draw() == drawn[-1]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": [IMAGE / 255] * 3}, "Frame 0 is float64; give uint8"),
        ({"frames": [IMAGE.transpose(2, 0, 1)] * 3}, r"\(3, 120, 160\); give \(height, width, 3"),
        ({"frames": [IMAGE, IMAGE, IMAGE[..., 0]]}, r"Frame 2 has the shape \(120, 160\)"),
        ({"frames": [IMAGE, None, IMAGE]}, r"Frame 1 has the shape \(\)"),
        ({"frames": [IMAGE[:4]] * 3}, "16 to 16384 pixels"),
        ({"frames": [IMAGE, IMAGE[:60], IMAGE]}, "Frame 1 is 160x60, and the first 160x120"),
        ({"frames": "scene.mp4"}, "iterator of images"),
        ({"frames": [IMAGE] * 2}, "2 frames and 3 times"),
        ({"frames": iter([IMAGE] * 2)}, "2 frames and 3 times"),
        ({"frames": iter([IMAGE] * 9)}, "over 3 frames and 3 times"),
        ({"frames": iter([])}, "no frames"),
        ({"times": 30}, "one number for each frame"),
        ({"times": [0, 0.1, 0.1]}, r"times\[2\] is no later"),
        ({"times": [0, np.nan, 0.1]}, r"times\[1\] is not finite"),
        ({"times": TIMES * 1000}, "give times in seconds"),
        ({"times": np.arange(3).astype("datetime64[ms]")}, "times in seconds"),
        ({"times": TIMES + 100}, "does not overlap"),
        ({"gaze": GAZE.T}, "a row of time, x, y"),
        ({"gaze": [[0, 1, 2], [0, 1]]}, "array of numbers"),
        ({"gaze": GAZE * [np.nan, 1, 1]}, r"gaze\[0\] has no time"),
        ({"gaze": GAZE * [1000, 1, 1]}, "convert them to seconds"),
        ({"gaze": GAZE / [1, 160, 120]}, "fractions of the image"),
        ({"channels": "RGB"}, "Did you mean rgb"),
        ({"modle": "gazeemd"}, "Did you mean model"),
        ({"model": "gazemd"}, "gazeemd"),
        ({"parameters": {"fusion.commit_s": 0}}, "from 0.3 to 30 s"),
    ],
)
def test_a_mistake_is_named(change, message):
    given = {"frames": [IMAGE] * 3, "times": TIMES, "gaze": GAZE, "channels": "rgb", "model": MODEL}
    with pytest.raises(api.UserError, match=message):
        list(api.run_frames(**given | change))


def test_the_package_loads_nothing_and_the_api_no_ros():
    code = (
        "import sys, girsdf_ros; print(*sys.modules); from girsdf_ros import api;"
        f"next(api.run('demo', model='{MODEL}')).draw(); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    before, after = (set(line.split()) for line in done.stdout.splitlines())
    assert not {"numpy", "yaml"} & before
    assert not {"rclpy", "girsdf", "sensor_msgs", "torch"} & after
