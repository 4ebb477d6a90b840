import os
import re
import subprocess
import sys

import pytest

from girsdf_ros.core.records import Intention
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.soak.troubles import SIZES, plan
from girsdf_ros.lab.soak.verdict import Observations, Truth, judge
from girsdf_ros.sources.recordings import open_recording
from test.graph import new_domain
from test.scenes import CUP, TABLE, write_table_recording

pytestmark = pytest.mark.slow


@pytest.fixture
def truth(tmp_path):
    """Of each 10 s, the bottle is looked at from 0 to 3 s, and the cup wanted from 4 to 8 s."""
    folder = write_table_recording(tmp_path, [(CUP, 10)])
    (folder / "trials.csv").write_text("start,end,object_id,action\n0,3,7,view\n4,8,3,grasp\n")
    return Truth(Labels(open_recording(folder)), loop_s=10)


def commit(arrived, object_id):
    label, box = TABLE[object_id]
    return arrived, Intention(0.0, label=label, box=box)


def test_commits_are_right_only_for_the_wanted_object_while_it_is_wanted(truth):
    made = [commit(7, 3), commit(7.9, 3), commit(12.5, 3), commit(17, 7), commit(22, 7)]
    seen = Observations(seconds=35, with_target=1, commits=dict(enumerate(made)))
    lines, failures = judge(seen, truth)
    assert lines[0] == "Commits: 1 right, 3 wrong, 2 missed, 1 made again within one look"
    assert failures == [
        "Wrong commit: cup at 12.5 s",
        "Wrong commit: bottle at 17.0 s",
        "Wrong commit: bottle at 22.0 s",
    ]


def test_a_leak_fails_but_warming_up_and_a_ripple_do_not(truth):
    memory = [
        (time, {"leaky": 100 + time / 60, "sound": 100 + min(time, 100) + 20 * (time % 2)})
        for time in range(1800)
    ]
    _, failures = judge(Observations(seconds=1800, with_target=1, memory=memory), truth)
    assert failures == ["leaky grew by 28 MB", "No intended grasp was committed"]


def test_a_restart_fails_and_so_does_a_graph_that_names_nothing(truth):
    _, failures = judge(Observations(seconds=9, deaths=["fusion crashed"]), truth)
    assert failures == ["fusion crashed", "No intention named a target"]


def test_the_troubles_follow_from_the_seed_and_a_short_run_has_each_kind():
    assert list(plan(1800, 1)) == list(plan(1800, 1)) != list(plan(1800, 2))
    assert {trouble.kind for trouble in plan(24, 1)} == set(SIZES)


def test_a_short_soak_has_no_wrong_commit_and_no_crash():
    result = subprocess.run(
        [sys.executable, "-m", "girsdf_ros.lab.soak", "--minutes", "0.4"],
        capture_output=True,
        text=True,
        env={**os.environ, "ROS_DOMAIN_ID": str(new_domain())},
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 clock step, 1 delay, 1 drop-out, 1 loss" in result.stdout
    assert re.search(r"right, 0 wrong.*Crashes and restarts: 0.*\ngaze_yolo ", result.stdout, re.S)
    assert "Traceback" not in result.stderr
