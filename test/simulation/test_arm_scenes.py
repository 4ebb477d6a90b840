import math

import numpy as np
import pytest

from girsdf_ros.arm.records import Marker
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Action
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.sim.arm.stage import located
from girsdf_ros.sim.arm_scenes import arm_scene
from girsdf_ros.sim.locating import locate
from girsdf_ros.sim.table.arm_base import to_base
from girsdf_ros.sim.table.camera import EYE
from girsdf_ros.sim.table.demo_table import lay_table
from girsdf_ros.sources.recordings import open_recording

SEED = 1018


def first_commit(frames):
    intention, view = next(frame for frame in frames if frame[0].committed)
    return intention, next(item for item in view.objects if item.id == intention.object_id)


def test_only_gaze_depends_on_the_action():
    grasp, view = arm_scene(SEED, Action.GRASP), arm_scene(SEED, Action.VIEW)
    assert grasp.intended_id == view.intended_id
    assert np.array_equal(grasp.still, view.still)
    assert np.array_equal(grasp.head_deg, view.head_deg)
    assert not np.allclose(grasp.gaze_px, view.gaze_px, equal_nan=True)


def test_a_grasp_scene_commits_locates_the_object_and_confirms():
    scene = arm_scene(SEED)
    frames = list(scene.run(load_settings()))
    intention, target = first_commit(frames)
    assert scene.true_id(intention) == scene.intended_id
    assert math.dist(target.centre, located(scene.table[scene.intended_id]).centre) < 0.02
    looks = [view for _, view in frames if view.marker]
    assert {view.marker for view in looks} == {Marker.CONFIRM}
    assert looks[0].time > intention.time + 0.8
    assert len(looks) > 20


def test_a_viewer_looks_at_no_marker():
    frames = arm_scene(SEED, Action.VIEW).run(load_settings({"gaze_yolo.model": "gaze-yolo-demo"}))
    assert {view.marker for _, view in frames} == {Marker.NONE}


def test_the_demo_matches_the_default_layout_and_confirms_its_one_commit():
    settings = load_settings()
    frames = list(locate(run_recording(open_recording("demo"), settings), settings))
    intention, cup = first_commit(frames)
    assert (cup.label, intention.time) == ("cup", pytest.approx(7.4, abs=0.2))
    assert len({i.commit_id for i, _ in frames if i.committed}) == 1
    assert math.dist(cup.centre, located(lay_table()[0]).centre) < 0.01
    assert all(math.dist(view.head, to_base(EYE)) < 0.02 for _, view in frames[1:])
    looks = [view for _, view in frames if view.marker]
    assert {view.marker for view in looks} == {Marker.CONFIRM}
    assert (looks[0].time, looks[-1].time) == pytest.approx((9.2, 10.2), abs=0.15)
