"""One run across two network namespaces. A row is an intention's stamp, its true age on arrival,
its label and whether it is committed."""

import json

import pytest

from test.hosts.network import in_namespace

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machines")
    in_namespace("test.hosts.two_machines", folder)
    return json.loads((folder / "heard.json").read_text())


@pytest.mark.parametrize("phase", ["ahead", "set back", "set forward", "mended", "prompt again"])
def test_fresh_frames_commit_whatever_the_laptops_clock_says(heard, phase):
    assert any(label == "cup" and committed for _, _, label, committed in heard[phase])


def test_across_a_cut_link_it_says_none_on_the_laptops_clock(heard):
    fillers = heard["cut"][-30:]
    assert all(not label and abs(age_s) < 10 for _, age_s, label, _ in fillers)
    stamps = [stamp for stamp, *_ in heard["cut"]]
    assert stamps == sorted(stamps)


@pytest.mark.parametrize("phase", ["backlog", "late"])
def test_frames_that_were_held_up_name_no_target(heard, phase):
    assert {label for _, age_s, label, _ in heard[phase] if age_s > 1.9} == {""}


def test_images_cross_as_jpeg(heard):
    assert heard["image"] == ["jpeg", [413, 416, 3]]
