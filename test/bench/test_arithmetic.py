import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from girsdf_ros.core.records import FrameInfo, Intention, SceneObject, ScoredObjects
from girsdf_ros.lab.bench import report
from girsdf_ros.lab.bench.clips import Onset
from girsdf_ros.lab.bench.live import Answer, live_figures, onset_figures
from girsdf_ros.lab.bench.parts import stop_readings
from girsdf_ros.lab.bench.readings import Reading, Spread, frames_lost
from girsdf_ros.lab.bench.targets import verdicts
from girsdf_ros.nodes.base import messages

TIMES = np.arange(90) / 30
CUP = SceneObject(4, "cup", (100.0, 100.0, 200.0, 200.0))
ABOUT = {"cpu": "A CPU", "cores": 2, "memory_gb": 8, "busy_percent": 1.0, "python": "3"}
ABOUT |= {"onnxruntime": "1", "provider": "CPU", "rounds": 1, "seconds": 6, "yolo": "nano"}


def frame(source_time, late_s=0.0, epoch=7):
    return FrameInfo(1000 + source_time + late_s, 1088, 1080, 766.0, source_time, epoch)


def answer(index, delay_s, objects=(), named=False):
    info = frame(TIMES[index])
    intention = Intention(info.time, CUP.id, "cup", CUP.box) if named else Intention(info.time)
    scored = messages.scored_objects_message(ScoredObjects(info, objects, True))
    return Answer(info.time + delay_s, messages.intention_message(intention), scored)


def readings(part, model, figure, case="demo", **systems):
    return [
        Reading(part, case, model, system, number, {figure: value})
        for system, values in systems.items()
        for number, value in enumerate(values)
    ]


@pytest.mark.parametrize("times", [TIMES, None])
def test_frames_that_never_came_are_lost(times):
    assert frames_lost([frame(TIMES[i]) for i in (3, 4, 7, 8, 10)], times) == 3


def test_a_recordings_own_gap_and_the_seam_of_its_loop_lose_nothing():
    times = np.array([0.0, 0.03, 0.5, 0.53])
    passes = [frame(t, late_s=0.7 * n, epoch=n) for n in (0, 1) for t in times]
    assert frames_lost(passes, times) == 0
    assert frames_lost(passes[:3] + passes[5:], times) == 2


def test_a_replay_that_waited_for_the_graph_has_lost_what_a_camera_would_have_filmed():
    assert frames_lost([frame(TIMES[0]), frame(TIMES[1], late_s=0.3)], TIMES) == 9


def test_cpu_time_is_shared_over_the_frames_delivered_and_over_those_offered():
    answers = [answer(index, 0.02, named=index > 30) for index in range(0, 61, 2)]
    figures = live_figures(answers, TIMES, {"eye_tracker": 0.3, "fusion": 0.9})
    assert figures == pytest.approx(
        {"rate_hz": 15, "p50_ms": 20, "p95_ms": 20, "p99_ms": 20, "delivered": 30, "lost": 30}
        | {"with_target": 15, "cpu_ms": 40, "cpu_offered_ms": 20}
        | {"share.eye_tracker": 25, "share.fusion": 75}
    )


def test_an_onset_is_timed_from_its_first_frame_to_the_subscriber():
    answers = [answer(i, 0.01, (CUP,) * (i >= 36), named=i >= 39) for i in range(90)]
    figures = onset_figures(answers, Onset("cup", CUP.box, 1.0, 2.0))
    assert figures == pytest.approx({"found_s": 0.21, "named_s": 0.31})
    elsewhere = onset_figures(answers, Onset("bowl", (300, 300, 400, 400), 1.0, 2.0))
    assert elsewhere == {"found_s": math.inf, "named_s": math.inf}


def test_a_ratio_is_taken_within_each_round_and_gaze_yolo_has_its_own_limit():
    rates = {"ours": [300, 100, 280], "paper": [10, 4, 8]}
    models = ("pretrained", "gaze-yolo-demo")
    pretrained, trained = verdicts(
        [r for model in models for r in readings("offline", model, "rate_hz", **rates)]
    )
    assert pretrained.measured == trained.measured == Spread(30, 25, 35)
    assert (pretrained.limit, pretrained.met, trained.limit, trained.met) == (40, False, 20, True)


def test_one_slow_onset_fails_its_target_and_one_slow_start_does_not():
    (onset,) = verdicts(readings("appear", "pretrained", "named_s", ours=[0.2, 0.3, 0.8]))
    (start,) = verdicts(readings("start", "", "time_s", "girsdf --help", ours=[0.1, 0.2, 0.9]))
    assert (onset.met, start.met, start.limit) == (False, True, 0.3)


def test_a_stop_is_judged_by_how_far_it_is_past_its_own_timeout():
    stops = [SimpleNamespace(cause=c, timeout_s=t, time_s=0.7) for c, t in (("a", 0.6), ("b", 0.3))]
    measured = list(stop_readings(stops))
    assert [verdict.met for verdict in verdicts(measured)] == [True, False]
    assert "### Stops" in report.as_markdown(ABOUT, measured)


def test_what_never_happened_is_null_in_json_and_a_users_name_stays_in_its_cell():
    missed = [Reading("appear", "a|b", "m", "ours", 0, {"found_s": 0.25, "named_s": math.inf})]
    saved = json.loads(report.as_json(ABOUT, missed), parse_constant=pytest.fail)
    assert saved["readings"][0]["figures"] == {"found_s": 0.25, "named_s": None}
    last = report.as_markdown(ABOUT, missed).splitlines()[-1]
    cells = [cell.strip() for cell in last.strip("|").split(" | ")]
    assert cells[1:] == [r"a\|b", "m", "never", "at most 0.7", "NOT MET"]
