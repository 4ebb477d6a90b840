import json
import shutil

import av
import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from girsdf_ros.cli.main import app
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.geometry import iou
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sim.trials import SimulatedTrial
from girsdf_ros.sources.recordings import open_recording
from test.graph import read_rows

COCO = "annotations/instances_default.json"


def label(*arguments):
    return CliRunner().invoke(app, ["label", *map(str, arguments)])


def succeeds(*arguments):
    result = label(*arguments)
    if result.exception:
        raise result.exception
    return result.output


def scenes_of(folder):
    return [objects for _, objects in Labels(open_recording(folder)).objects()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def glimpses(tmp_path):
    """Eight seconds at 10 Hz, with the detector's cup out of sight from 1 s to 6 s."""
    (folder := tmp_path / "glimpses ü").mkdir()
    with av.open(str(folder / "scene.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=10, width=128, height=96)
        for number in range(80):
            picture = np.full((96, 128, 3), (255 * (not 10 <= number < 60), 0, 0), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    # Lost gaze gets no close-ups, in which this detector would find a second cup.
    lost = "".join(f"{n / 20},,\n" for n in range(158))
    (folder / "gaze.csv").write_text(f"time,x,y\n{lost}7.9,9,9\n")
    return folder


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root, trial = tmp_path_factory.mktemp("exported"), SimulatedTrial(5, 0, 3)
    trial.write(root)
    succeeds(root / trial.name, "--export", root / "coco", "--every", 1)
    return root / trial.name, root / "coco"


@pytest.fixture
def table(exported, tmp_path):
    """A simulated recording under a new name, and its COCO export, both free to change."""
    fields = json.loads((exported[1] / COCO).read_text())
    return shutil.copytree(exported[0], tmp_path / "renamed"), fields


def imports(folder, fields):
    (path := folder.parent / "corrected.json").write_text(json.dumps(fields))
    return label(folder, "--import", path)


def test_proposals_are_marked_start_at_once_and_keep_their_id_through_an_absence(
    glimpses, detector
):
    succeeds(glimpses, "--detector", detector)
    assert {row["origin"] for row in read_rows(glimpses / "objects.csv")} == {"model-labelled"}
    scenes = scenes_of(glimpses)
    assert [[(o.id, o.label) for o in scenes[n]] for n in (0, 40, 60, 79)] == [
        [(0, "cup")],
        [],
        [(0, "cup")],
        [(0, "cup")],
    ]
    assert scenes[0][0].box == pytest.approx((32, 32, 64, 48), abs=1)
    assert cv2.imread(str(shutil.copy(glimpses / "contact-sheet.png", glimpses.parent))).any()


def test_a_users_boxes_are_kept_and_replaced_only_on_request_with_a_copy(glimpses, detector):
    mine = "time;object_id;label;x0;y0;x1;y1\n0;7;mug;33;31;65;49\n"
    (glimpses / "objects.csv").write_text(mine)
    assert "kept as it is" in succeeds(glimpses, "--detector", detector)
    assert (glimpses / "objects.csv").read_text() == mine
    for _ in range(2):
        succeeds(glimpses, "--detector", detector, "--again")
    assert (glimpses / "objects.old1.csv").read_text() == mine
    assert [(item.id, item.label) for item in scenes_of(glimpses)[0]] == [(7, "cup")]


def test_a_trials_id_never_comes_to_mean_a_proposed_box_by_chance(glimpses, detector):
    (glimpses / "trials.csv").write_text("start,end,object_id,action\n0,1,0,grasp\n")
    result = label(glimpses, "--detector", detector)
    assert isinstance(result.exception, UserError)
    assert "has object 0 at 0.000 s, and objects.csv has no such id" in result.output


def test_prompts_become_trials_and_those_that_cannot_are_named(glimpses, detector, tmp_path):
    prompts = "start,end,label,action\n0,1,Cup,grasp\n3,4,,none\n6,7,pill box,view\n"
    (glimpses / "prompts.csv").write_text(prompts)
    for arguments in (["--export", tmp_path / "coco"], []):
        result = label(glimpses, "--detector", detector, *arguments)
        assert isinstance(result.exception, UserError)
        assert "view 'pill box' at 6.000-7.000 s: no such box, among cup #0" in result.output
        rows = read_rows(glimpses / "trials.csv")
        assert [(row["object_id"], row["action"]) for row in rows] == [
            ("0", "grasp"),
            ("-1", "none"),
        ]

    fields = json.loads((tmp_path / "coco" / COCO).read_text())
    assert fields["info"]["description"] == "Boxes: model-labelled"
    (offered,) = (each["id"] for each in fields["categories"] if each["name"] == "pill box")
    fields["annotations"] += [
        {"image_id": image["id"], "category_id": offered, "bbox": [80, 50, 30, 30]}
        for image in fields["images"]
    ]
    assert imports(glimpses, fields).exit_code == 0
    assert [row["object_id"] for row in read_rows(glimpses / "trials.csv")] == ["0", "-1", "1"]


def test_an_export_has_full_size_pictures_and_the_fields_that_both_tools_require(exported):
    fields = json.loads((exported[1] / COCO).read_text())
    assert [image["file_name"][-10:-4] for image in fields["images"]] == [
        "000000",
        "000030",
        "000060",
    ]
    for image in fields["images"]:
        picture = cv2.imread(str(exported[1] / "images/default" / image["file_name"]))
        assert picture.shape[:2] == (image["height"], image["width"]) == (1080, 1088)
    x0, y0, x1, y1 = scenes_of(exported[0])[0][0].box
    assert fields["annotations"][0] == {
        "id": 1,
        "image_id": 1,
        "category_id": 1,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": (x1 - x0) * (y1 - y0),
        "iscrowd": 0,
        "segmentation": [],
    }


def test_boxes_on_three_pictures_fill_every_frame_and_keep_their_ids(table, tmp_path):
    folder, fields = table
    truth = scenes_of(folder)
    # As from Label Studio: other paths, another order, and zipped. Also at half the size.
    for image in fields["images"]:
        image.update(file_name=f"images/1a2b3c4d__{image['file_name']}", width=544, height=540)
    fields["annotations"] = [
        mark | {"bbox": [side / 2 for side in mark["bbox"]]} for mark in fields["annotations"][::-1]
    ]
    (tmp_path / "download").mkdir()
    (tmp_path / "download/result.json").write_text(json.dumps(fields), encoding="utf-8-sig")
    succeeds(folder, "--import", shutil.make_archive(tmp_path / "a", "zip", tmp_path / "download"))
    for found, true in zip(scenes_of(folder), truth, strict=True):
        assert [(o.id, o.label) for o in found] == [(o.id, o.label) for o in true]
        overlaps = iou(np.array([o.box for o in found]), np.array([o.box for o in true]))
        assert overlaps.diagonal().min() > 0.8


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.pop("images"), "lacks 'images'"),
        (lambda f: f.update(annotations=[]), "has no box"),
        (lambda f: f.update(annotations=[], images=[]), "has no picture of renamed"),
        (lambda f: f["images"][0].update(file_name="a.jpg"), "names no frame"),
        (lambda f: f["images"].append(f["images"][0] | {"id": 99}), "twice"),
        (lambda f: f["images"].append(f["images"][0]), "have one id"),
        (lambda f: f["annotations"][0].update(category_id=99), "unlisted"),
        (lambda f: f["annotations"][0].update(bbox=[0.1, 0.1, 0.2, 0.2]), "in pixels"),
        (lambda f: f["annotations"][0].update(bbox=[50, 50, -9, 9]), "covers no pixel"),
        (lambda f: f["annotations"][0].update(bbox=None), "is not COCO"),
    ],
)
def test_a_faulty_import_is_named_and_changes_nothing(table, spoil, cause):
    folder, fields = table
    before = contents(folder)
    spoil(fields)
    error = imports(folder, fields).exception
    assert isinstance(error, UserError)
    assert cause in str(error)
    assert contents(folder) == before


def test_a_label_stays_text_in_a_spreadsheet(glimpses, detector, tmp_path):
    succeeds(glimpses, "--detector", detector, "--export", tmp_path / "coco")
    fields = json.loads((tmp_path / "coco" / COCO).read_text())
    fields["categories"][0]["name"] = '=1+1, "x"'
    assert imports(glimpses, fields).exit_code == 0
    assert read_rows(glimpses / "objects.csv")[0]["label"] == '\'=1+1, "x"'


def test_an_export_never_replaces_a_folder(glimpses, tmp_path):
    assert "exists already" in str(label(glimpses, "--export", tmp_path).exception)


def test_recordings_labelled_together_get_the_boxes_that_each_gets_alone(glimpses, detector):
    alone, second, mine = (shutil.copytree(glimpses, glimpses.parent / name) for name in "azm")
    (mine / "objects.csv").write_text(boxes := "time,object_id,label,x0,y0,x1,y1\n0,7,a,3,3,9,9\n")
    succeeds(alone, "--detector", detector)
    shown = succeeds(glimpses, mine, second, "--detector", detector)
    assert contents(glimpses) == contents(second) == contents(alone)
    assert (mine / "objects.csv").read_text() == boxes
    assert f"{second / 'objects.csv'}: model-labelled" in shown


def test_boxes_are_not_imported_into_another_recording_that_also_starts_without_gaze(glimpses):
    other = shutil.copytree(glimpses, glimpses.parent / "other")
    for folder, x in ((glimpses, 9), (other, 50)):
        rows = (f"{n / 50},{x},9" if n > 250 else f"{n / 50},," for n in range(400))
        (folder / "gaze.csv").write_text("\n".join(["time,x,y", *rows]))
    (glimpses / "objects.csv").write_text("time,object_id,label,x0,y0,x1,y1\n0,7,a,3,3,9,9\n")
    succeeds(glimpses, "--export", coco := glimpses.parent / "coco")
    assert "has no picture of other" in str(label(other, "--import", coco / COCO).exception)
