import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from girsdf_ros.arm.locator.corners import exact_corners
from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.locator.printing import pages
from girsdf_ros.arm.locator.tags import sight_tags
from girsdf_ros.core.apriltags import find_tags
from girsdf_ros.core.camera import guessed_camera
from girsdf_ros.core.errors import UserError
from test.graph import girsdf
from test.locator.rig import LAYOUT, Shot, square_at, tag_card

OWN = """frame: panda_link0
table_z: -0.02
tag_size: 0.1
tags:
  7: {x: 0.6, y: 0.1, yaw_deg: 90}
objects:
  Tea_Pot: {shape: Ball, size: [0.12, 0.2, 0.1], spread: 0.1}
"""


def layout_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table.yaml").write_text(text, encoding=encoding)
    return load_layout(tmp_path / "table.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_tags_replace_the_default_ones_and_own_objects_are_added(tmp_path, encoding):
    layout = layout_of(tmp_path, OWN.replace("\n", "\r\n"), encoding)
    assert (layout.frame, list(layout.tags)) == ("panda_link0", [7])
    assert layout.kinds.keys() == {*LAYOUT.kinds, "tea pot"}
    assert layout.kinds["tea pot"][0].size == (0.2, 0.12, 0.1)


def test_a_turned_tag_on_a_lower_table_gives_the_right_pose(tmp_path):
    shot = Shot()
    image = shot.picture([(tag_card(7), square_at(0.6, 0.1, -0.02, np.pi / 2, 0.14))])
    pose = sight_tags(shot.info(0), shot.camera, image, layout_of(tmp_path, OWN)).pose
    assert pose.head == pytest.approx(shot.head, abs=0.005)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("tag_size", "tagsize", "Did you mean tag_size"),
        ("yaw_deg", "yaw", "Did you mean yaw_deg"),
        ("spread", "sprad", "Did you mean spread"),
        ("x: 0.6", "x: 600", "tags.7.x cannot be '600'; give a number from -3 to 3 metres"),
        ("x: 0.6", "x: 0,6", "decimal point"),
        ("x: 0.6", "x: .nan", "cannot be"),
        ("y: 0.1, ", "", "tags.7.y is missing"),
        ("7:", "101:", "from 0 to 99"),
        ("objects:", "  07: {x: 0, y: 0}\nobjects:", "has 7 twice"),
        ("objects:", "  8: {x: 0.6, y: 0.15}\nobjects:", "tags 7 and 8 overlap"),
        ("Ball", "sphere", "give ball or block"),
        ("[0.12, 0.2, 0.1]", "0.1", "size cannot be '0.1'; give a list of 3 numbers"),
        (OWN, "", "should have the keys"),
    ],
)
def test_a_faulty_layout_is_refused_with_its_cause(tmp_path, old, new, words):
    with pytest.raises(UserError, match=words):
        layout_of(tmp_path, OWN.replace(old, new))


def test_the_printed_tags_are_the_layouts_at_true_size(tmp_path):
    sides_mm = {}
    for page in pages(layout_of(tmp_path, OWN)):
        page.set_dpi(4 * 25.4)
        (canvas := FigureCanvasAgg(page)).draw()
        (found,) = find_tags(image := np.array(canvas.buffer_rgba())[..., 1].copy())
        corners = exact_corners(image, found.corners, guessed_camera(*image.shape[::-1])) / 4
        sides_mm[found.id] = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    assert sides_mm == {
        tag_id: pytest.approx([side] * 4, abs=0.5)
        for tag_id, side in ((7, 100), (100, 50), (101, 50))
    }


def test_the_command_writes_pages_that_fit_both_a4_and_letter(tmp_path):
    done = girsdf("tags", "--out", tmp_path / "tags.pdf")
    assert done.returncode == 0, done.stderr
    boxes = re.findall(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "tags.pdf").read_bytes())
    assert np.array(boxes, float) / 72 * 25.4 == pytest.approx(np.tile([210, 279], (7, 1)))


def test_the_command_refuses_a_name_that_is_no_pdf(tmp_path):
    done = girsdf("tags", "--out", tmp_path / "table.yaml")
    assert done.returncode == 1
    assert ".pdf" in done.stderr
    assert not list(tmp_path.iterdir())
