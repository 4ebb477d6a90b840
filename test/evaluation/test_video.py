"""Recordings with video: the detector, its ids, and networks that are trained in each fold."""

import av
import numpy as np
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.processes import parallel
from girsdf_ros.core.records import Action
from girsdf_ros.intention.objects import detectors
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.evaluation.entries import BASELINES, make_entries
from girsdf_ros.lab.evaluation.side_by_side import run_side_by_side
from girsdf_ros.sources.recordings import open_recording
from test.evaluation.made_up import SESSION, write_labelled
from test.evaluation.test_command import evaluate, overall
from test.graph import read_rows
from test.scenes import texture

SIDE = 256
OBJECTS = {30: ("cup", (20, 100, 70, 160)), 70: ("bottle", (180, 80, 220, 160))}
SCRIPT = [((200, 120), 1, 70, Action.VIEW), ((45, 130), 1, 30, Action.GRASP)]


def write_filmed(folder, subject):
    write_labelled(folder, subject, SCRIPT, OBJECTS, noise_px=0.5)
    frame = av.VideoFrame.from_ndarray(texture(SIDE, SIDE), "bgr24")
    with av.open(folder / "scene.mp4", "w") as file:
        stream = file.add_stream("mpeg4", 15, width=SIDE, height=SIDE)
        for frame.pts in range(30):
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return folder


class LooseDetector:
    """Finds both objects, the cup with an IoU of 0.6."""

    labels, provider = ("cup", "bottle"), "none"

    def __init__(self):
        self.calls = 0

    def __call__(self, image, min_score):
        self.calls += 1
        boxes = np.array([(20, 112, 70, 148), OBJECTS[70][1]]) * image.shape[0] / SIDE
        return Detections(boxes, np.array([0.9, 0.8]), self.labels)


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    detector = LooseDetector()
    monkeypatch.setattr(parallel, "MOST_WORKERS", 1)
    monkeypatch.setitem(detectors.NAMED_DETECTORS, "loose", lambda _: detector)
    yield detector
    detectors.open_detector.cache_clear()


@pytest.mark.parametrize("video", [True, False])
def test_side_by_side_each_model_gives_exactly_what_run_gives(tmp_path, video):
    folder = tmp_path / "in"
    write_filmed(folder, "a") if video else write_labelled(folder, "a", SESSION[1:3])
    entries = make_entries(["pretrained", *BASELINES], ["hmm"], [0.09])
    entries += make_entries(["pretrained", "gazeemd"], ["none"], [2.0])
    given = {"gaze_yolo.detector": "loose", "eye_tracker.image_size": SIDE}
    variants = [e.settings(lambda changes: load_settings(given | changes)) for e in entries]
    recording = open_recording(folder)
    alone = [[step.intention for step in run_recording(recording, s)] for s in variants]
    assert all(any(intention.label for intention in intentions) for intentions in alone)
    for _ in ("with the detector", "from what it found"):
        frames = run_side_by_side(recording, variants, tmp_path / "sightings")
        assert [[seen.intention for seen in row] for row in zip(*frames, strict=True)] == alone


def test_ids_are_matched_boxes_are_scored_and_more_models_cost_no_more_detections(
    tmp_path, detector
):
    source, out = write_filmed(tmp_path / "in", "a"), tmp_path / "out"
    evaluate(source, out, "--detector loose --model pretrained")
    values, calls = overall(out, "pretrained"), detector.calls
    assert [float(values[key]) for key in ("target_at_grasp", "ap50", "ap75")] == [1, 1, 0.5]
    assert [row["last_object_id"] for row in read_rows(out / "by-trial.csv")] == ["70", "30"]

    evaluate(source, out, "--detector loose --model pretrained --model hitscan --model gazeemd-roc")
    assert float(overall(out, "gazeemd-roc", "trial")["ap50"]) == 1
    # The second pass, with fitted thresholds, only takes each trial's picture for AP again.
    assert detector.calls == 2 * calls + len(SCRIPT)


@pytest.mark.slow
def test_networks_are_trained_without_the_subject_that_they_are_scored_on(tmp_path, monkeypatch):
    from girsdf_ros.lab.evaluation import fitting, scoring

    learnt_from, scored_on = {}, {}
    fit, score = fitting.Fitting.fit, scoring.Scoring.__call__

    def watch_fit(self, entry, training, part, scored):
        settings = fit(self, entry, training, part, scored)
        learnt_from[settings] = {case.subject for case in (*training, *part)}
        return settings

    def watch_score(self, wanted):
        scored_on.update({key: {case.subject for case in cases} for key, cases in wanted.items()})
        return score(self, wanted)

    monkeypatch.setattr(fitting.Fitting, "fit", watch_fit)
    monkeypatch.setattr(scoring.Scoring, "__call__", watch_score)
    for subject in "ab":
        write_filmed(tmp_path / "in" / subject, subject)
    options = "--model gaze-yolo --fusion hmm --fusion gru --split subject --curves --epochs 1"
    shown = evaluate(
        tmp_path / "in", tmp_path / "out", f"{options} --set eye_tracker.image_size=128"
    )

    assert shown.count("Training gaze-yolo on 2 trials") == shown.count("Training gru") == 2
    assert len(scored_on) == 4
    assert all(learnt_from[settings] == {"a", "b"} - held for settings, held in scored_on.items())
    rows = read_rows(tmp_path / "out" / "measures.csv")
    assert {(r["fusion"], r["trained_on"]) for r in rows} == {
        ("hmm", ""),
        ("gru", ""),
        ("gru", "1"),
    }
    assert "less to learn from" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
