import subprocess
import sys

import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.core.errors import UserError
from girsdf_ros.lab.labelling.protocol import read_protocol


def load(tmp_path, text, overrides=None):
    path = tmp_path / "lab.yaml"
    path.write_bytes(text.encode())
    return load_settings(overrides, path)


@pytest.mark.parametrize(
    "text",
    [
        "/**/fusion:\n  ros__parameters:\n    commit_s: 3.0\n",
        "/fusion:\n  ros__parameters:\n    commit_s: 3\n    use_sim_time: true\n",
        "/**:\n  ros__parameters:\n    commit_s: 3\n",
        "fusion:\n  commit_s: '3'\n",
        "\ufefffusion:\r\n  commit_s: 3e0  # longer\r\n",
    ],
)
def test_a_file_changes_only_what_it_names(tmp_path, text):
    assert load(tmp_path, text) == load_settings({"fusion.commit_s": 3.0}) != load_settings()


def test_an_option_wins_over_the_file(tmp_path):
    assert load(tmp_path, "fusion: {commit_s: 3}", {"fusion.commit_s": "4"}).fusion.commit_s == 4


def test_targets_may_be_a_list(tmp_path):
    assert load(tmp_path, "gaze_yolo: {targets: [cup, no]}").gaze_yolo.targets == "cup, no"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fusion: {comit_s: 3}", "Did you mean fusion.commit_s"),
        ("fuson: {commit_s: 3}", "Did you mean fusion.commit_s"),
        ("fusion: {commit_s: 2000}", "from 0.3 to 30 s"),
        ("fusion: {commit_s: nan}", "from 0.3 to 30 s"),
        ("fusion:\n  commit_s: 2,5", "cannot be '2,5'"),
        ("eye_tracker: {loop: maybe}", "true or false"),
        ("eye_tracker: {loop: 1}", "true or false"),
        ("fusion: {commit_s: true}", "from 0.3 to 30 s"),
        ("gaze_map: {size: 416.0}", "a whole number"),
        ("gaze_yolo: {device: tpu}", "auto or cpu or cuda"),
        ("commit_s: 3", "should list nodes"),
        ("fusion: {commit_s: 5, ros__parameters: {blink_s: 0.2}}", "indented alike"),
        ("gaze_yolo: {targets: {cup: yes}}", "indented alike"),
        ("gaze_yolo: {ros__parameters: {targets: {cup: yes}}}", "indented alike"),
        ("fusion: {ros_parameters: {commit_s: 3}}", "indented alike"),
        ("fusion:\n  ros__parameters:\n  commit_s: 3", "indented alike"),
        ("ros__parameters: {commit_s: 3}", "should list nodes"),
        ("/**: {ros__parameters: {fusion: {commit_s: 3}}}", "indented alike"),
        ("/**: {ros__parameters: {comit_s: 3}}", "Did you mean fusion.commit_s"),
        ("/**: {ros__parameters: {confirmation: always}}", "Did you mean manipulator.confirm"),
        ("/**: {patience: 3}", "no parameter"),
        ("/**/fusion: {ros__parameters: {patience: 3}}", "no parameter fusion.patience"),
        ("/**/fuson: {ros__parameters: {comit_s: 3}}", "Did you mean fusion.commit_s"),
        ("/**/Fusion: {ros__parameters: {commit_s: 3}}", "Did you mean fusion.commit_s"),
        ("/**/arm: {ros__parameters: {confirm: always}}", "Did you mean manipulator.confirm"),
        ("/lab: {ros__parameters: {commit_s: 3}}", "Did you mean fusion.commit_s"),
        ("/lab/fusion: {ros__parameters: {comit_s: 3}}", "Did you mean fusion.commit_s"),
        ("/lab/fus*: {ros__parameters: {commit_s: 3}}", "can name no node"),
        ("fusion: {commit_s", "Cannot read"),
        ("fusion: {commit_s: 3}\nfusion: {blink_s: 0.2}", "fusion.* twice"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, text)


def test_the_stages_load_neither_ros_nor_pytorch():
    stages = "girsdf_ros.intention.pipeline, girsdf_ros.intention.finder"
    code = f"import sys, {stages}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"rclpy", "girsdf", "sensor_msgs", "torch"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import girsdf_ros.cli.main", "pydantic_core"),
        ("from girsdf_ros.core.config.loading import load_settings; load_settings()", "pydantic"),
    ],
    ids=["help", "settings"],
)
def test_starting_up_loads_no_more_of_pydantic_than_it_needs(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert unwanted not in subprocess.check_output(command, text=True).split()


@pytest.mark.parametrize("read", [read_profile, read_protocol, lambda p: load_settings({}, p)])
def test_a_large_file_given_by_mistake_is_refused_unparsed(tmp_path, read):
    (path := tmp_path / "gaze.csv").write_text("0.1,20,30\n" * 20_000)
    with pytest.raises(UserError, match="over 100 kB"):
        read(path)
