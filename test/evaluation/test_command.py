import csv
import json
import shutil
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from girsdf_ros.cli.main import app
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes import parallel
from girsdf_ros.core.records import Action
from test.evaluation.made_up import SESSION, write_labelled
from test.graph import girsdf, read_rows
from test.scenes import BOTTLE, CUP, NOTHING, TABLE

RISKY = "=1+1<script>alert('$x^$')</script>[/b]杯"


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """Starting workers takes longer than these recordings do."""
    monkeypatch.setattr(parallel, "MOST_WORKERS", 1)


def evaluate(source, out, options=""):
    arguments = ["evaluate", str(source), "--out", str(out), *options.split()]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def overall(out, model, split="subject"):
    rows = [row for row in read_rows(out / "measures.csv") if row["model"] == model]
    return {r["measure"]: r["value"] for r in rows if r["split"] == split and not r["fold"]}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_default_and_the_baselines_are_scored_side_by_side(tmp_path):
    for subject in "ab":
        write_labelled(tmp_path / "in" / subject, subject, SESSION)
    shown = girsdf("evaluate", tmp_path / "in", tmp_path / "in" / "a", "--out", tmp_path / "out")
    assert shown.returncode == 0, shown.stderr
    assert "Trials: 10 " in shown.stdout
    for model in ("pretrained", "gazeemd", "fixation", "hitscan"):
        values = overall(tmp_path / "out", model)
        assert model in shown.stdout
        assert float(values["target_at_grasp"]) == float(values["grasps_committed"]) == 1
        assert 2 < float(values["time_to_commit"]) < 4
        assert (values["wrong_commits"], values["ap50"]) == ("0", "")
    assert len(read_rows(tmp_path / "out" / "by-trial.csv")) == 40


def test_each_commit_counts_once_where_it_begins(tmp_path):
    script = [(CUP, 4, 3, Action.VIEW), (CUP, 1, 3, Action.GRASP), (NOTHING, 1), (BOTTLE, 4)]
    evaluate(write_labelled(tmp_path / "in", "a", script), tmp_path / "out", "--model hitscan")
    values = overall(tmp_path / "out", "hitscan")
    assert (values["wrong_commits"], values["unlabelled_commits"]) == ("1", "1")
    assert float(values["wrong_commits_an_hour"]) == pytest.approx(3600 / 5)
    assert (float(values["grasps_committed"]), values["time_to_commit"]) == (0, "")


def test_with_only_grasp_trials_the_action_is_not_judged(tmp_path):
    source = write_labelled(tmp_path / "in", "a", [(CUP, 0.5, 3, Action.GRASP)])
    shown = evaluate(source, tmp_path / "out", "--model gazeemd --fusion none")
    values = overall(tmp_path / "out", "gazeemd")
    assert "Grasp versus view is not measured" in shown
    assert (float(values["accuracy"]), values["grasps_committed"]) == (1, "")


def write_drifting(folder, subject, drift_px):
    script = [((CUP[0] + drift_px, CUP[1]), 1, 3, Action.GRASP), (NOTHING, 1, -1, Action.NONE)]
    return write_labelled(folder / subject, subject, script, {3: TABLE[3]})


def test_thresholds_are_fitted_without_the_subject_and_saved_for_run(tmp_path):
    for subject, drift_px in {"a": 0, "b": 0}.items():
        write_drifting(tmp_path / "in", subject, drift_px)
    far_off = write_drifting(tmp_path / "in", "c", 400)
    options = "--model gazeemd-roc --fusion none --look-ms 90 --from-s 0.2"
    evaluate(tmp_path / "in", tmp_path / "out", options)
    rows = [r for r in read_rows(tmp_path / "out" / "by-trial.csv") if r["action"] == "grasp"]
    assert {r["subject"]: r["last_object_id"] for r in rows} == {"a": "3", "b": "3", "c": "-1"}

    config, table = tmp_path / "out" / "gazeemd-90ms.yaml", tmp_path / "run.csv"
    assert girsdf("run", far_off, "--config", config, "--out", table).returncode == 0
    assert (read_rows(table)[25]["label"], read_rows(table)[-1]["label"]) == ("cup", "")


def test_a_subject_typed_in_two_ways_is_one_person(tmp_path):
    for folder, subject in enumerate(["Zo\u00eb 1", "zoe\u0308_1"]):
        write_labelled(tmp_path / "in" / str(folder), subject, SESSION[folder : folder + 1])
    assert "Subjects: 1." in evaluate(tmp_path / "in", tmp_path / "out", "--model hitscan")


def test_nothing_is_fitted_by_subject_to_a_recording_that_could_be_anyones(tmp_path):
    for subject in ("a", None):
        write_labelled(tmp_path / "in" / str(subject), subject, SESSION[:2])
    with pytest.raises(UserError, match="None names no subject"):
        evaluate(tmp_path / "in", tmp_path / "out", "--model gazeemd-roc")
    assert "Trials: 4 " in evaluate(tmp_path / "in", tmp_path / "out", "--model gazeemd")


def test_a_copy_of_a_recording_is_not_counted_again(tmp_path):
    source = write_labelled(tmp_path / "in" / "a", "a", SESSION[:2])
    shutil.copytree(source, tmp_path / "in" / "a backup")
    with pytest.raises(UserError, match="a backup hold the same gaze and trials"):
        evaluate(tmp_path / "in", tmp_path / "out")


def test_names_stay_text_and_the_report_loads_nothing(tmp_path):
    source = write_labelled(tmp_path / "=<b>", RISKY, SESSION, {**TABLE, 3: (RISKY, TABLE[3][1])})
    evaluate(source, tmp_path / "out", "--model gazeemd-roc")
    page = Page(tmp_path / "out" / "report.html")
    assert RISKY in page.text
    assert "script" not in page.tags
    assert page.links
    assert all(link.startswith("data:") for link in page.links)
    for name in ("by-trial.csv", "measures.csv"):
        with (tmp_path / "out" / name).open(encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    assert f"'{RISKY}" in {row["label"] for row in read_rows(tmp_path / "out" / "by-trial.csv")}


def test_figures_from_simulated_recordings_say_so(tmp_path):
    source = write_labelled(tmp_path / "in", "a", SESSION[:2])
    about = json.loads((source / "recording.json").read_text()) | {"simulated": True}
    (source / "recording.json").write_text(json.dumps(about))
    assert "GIRSDF's measures (simulated)" in evaluate(source, tmp_path / "out", "--model hitscan")
    assert "GIRSDF's measures (simulated)" in Page(tmp_path / "out" / "report.html").text
    assert {row["data"] for row in read_rows(tmp_path / "out" / "measures.csv")} == {"simulated"}


def test_model_labelled_boxes_are_pointed_out(tmp_path):
    source = write_labelled(tmp_path / "in", "a", SESSION[1:2])
    header, *rows = (source / "objects.csv").read_text().splitlines()
    lines = [f"{header},origin", *(f"{row},model-labelled" for row in rows)]
    (source / "objects.csv").write_text("\n".join(lines))
    assert "Boxes are model-labelled" in evaluate(source, tmp_path / "out", "--model hitscan")


@pytest.mark.parametrize(
    ("options", "trials", "cause"),
    [
        ("", None, "has no trials.csv"),
        ("", "", "trial|rows"),
        ("", "0,1,4,grasp", "object 4, which objects.csv lacks"),
        ("", "1000,2000,3,grasp", "no frame in its trial"),
        ("", "-9,-8,3,grasp", "no frame in its trial"),
        ("--model gazeemd-roc --split subject", "0,1,3,grasp", "only one subject"),
        ("--model gazeemb", "0,1,3,grasp", "gazeemb"),
        ("--fusion lstm", "0,1,3,grasp", "fits none of the models"),
        ("--model gaze-yolo", "0,0.5,3,grasp\n0.5,1,3,grasp", "both grasp and view"),
        ("--look-ms 1", "0,1,3,grasp", "milliseconds"),
        ("--from-s nan", "0,1,3,grasp", "--from-s"),
        ("--split frame", "0,1,3,grasp", "subject or trial"),
        ("--curves", "0,1,3,grasp", "add --fusion lstm"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_output(tmp_path, options, trials, cause):
    source = write_labelled(tmp_path / "in", "a", [(CUP, 1)])
    (source / "trials.csv").unlink()
    if trials is not None:
        (source / "trials.csv").write_text(f"start,end,object_id,action\n{trials}\n")
    with pytest.raises(UserError, match=cause):
        evaluate(source, tmp_path / "out", options)
    assert not (tmp_path / "out").exists()


def test_earlier_results_are_replaced_by_the_same_and_other_files_are_kept(tmp_path):
    source, out = write_labelled(tmp_path / "in", "a", SESSION[:2]), tmp_path / "out"
    evaluate(source, out, "--model hitscan")
    first = shutil.copytree(out, tmp_path / "first")
    evaluate(source, out, "--model hitscan")
    assert all((out / path.name).read_bytes() == path.read_bytes() for path in first.iterdir())

    (out / "report.html").write_text("<p>My own report")
    with pytest.raises(UserError, match="not a result of girsdf"):
        evaluate(source, out)
    assert (out / "report.html").read_text() == "<p>My own report"
