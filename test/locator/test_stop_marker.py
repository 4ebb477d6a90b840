"""The stop marker is judged on every gaze sample, and nothing in front of it switches it off."""

from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.limits import STOP_COVERED_S, STOP_PLACE_KEPT_S
from girsdf_ros.arm.locator.cards import MARKER_CARD_M, square_at
from girsdf_ros.arm.locator.stage import Locator
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.records import AlignedGaze, Gaze, HeadMotion, SceneObject, ScoredObjects
from test.locator.rig import LAYOUT, MARKERS, STOP_AT, TAGS, Session, Shot

SHOT = Shot()
TABLE, WITHOUT = SHOT.picture(TAGS + MARKERS), SHOT.picture(TAGS)
SIGHTING = SHOT.sighting(TABLE)
ON, OFF = SHOT.pixels(STOP_AT)[0], SHOT.pixels((0.5, 0, 0))[0]
NEEDED_S = 0.15


def reported_s(gaze_at, aligned_every=1, scored_every=1, rate_hz=200, tags_from_s=0.0, **options):
    """The longest look that four seconds of frames report, of which most may be skipped."""
    locator, times, looks = Locator(LAYOUT, **options), np.arange(0, 4, 1 / rate_hz), []
    gaze = Gaze(times, np.array([gaze_at(time) for time in times]))
    for frame in range(120):
        now = frame / 30
        info = SHOT.info(now)
        if frame % aligned_every == 0:
            still = HeadMotion(now - np.array([0.6, 0]), np.array([np.eye(3)] * 2))
            locator.add_motion(AlignedGaze(info, gaze.between(now - 0.6, now), rate_hz, 0.6, still))
        if frame % 6 == 0 and now >= tags_from_s:
            locator.add_tags(replace(SIGHTING, info=info))
        if frame % scored_every == 0:
            looks.append(locator.step(ScoredObjects(info, (), True, tuple(OFF))).stop_look_s)
    return max(looks), looks[-1]


def look(start_s, length_s):
    return lambda time: ON if start_s <= time < start_s + length_s else OFF


@pytest.mark.parametrize("start_s", [1.02, 1.13, 1.31])
@pytest.mark.parametrize(("aligned_every", "scored_every"), [(1, 1), (1, 9), (15, 15), (1, 90)])
def test_a_short_look_counts_in_full_however_many_frames_are_skipped(
    start_s, aligned_every, scored_every
):
    longest_s, _ = reported_s(look(start_s, 0.2), aligned_every, scored_every)
    assert longest_s == pytest.approx(0.2, abs=0.011)


@pytest.mark.parametrize("rate_hz", [30, 66, 200])
def test_a_look_is_as_long_at_any_rate_and_is_not_reported_for_ever(rate_hz):
    longest_s, last_s = reported_s(look(1, 0.9), rate_hz=rate_hz)
    assert longest_s == pytest.approx(0.9, abs=1.1 / rate_hz)
    assert last_s == 0


def test_a_look_counts_though_the_marker_is_found_only_after_it():
    assert reported_s(look(1.0, 0.2), tags_from_s=1.35)[0] >= NEEDED_S


def test_a_blink_and_stray_samples_only_shorten_a_look():
    def gaze_at(time):
        stray, blink = round(time * 200) % 8 == 0, 1.1 <= time < 1.25
        return (np.nan, np.nan) if blink else OFF if stray else look(1, 0.4)(time)

    assert reported_s(gaze_at)[0] >= NEEDED_S


def test_saccades_across_the_marker_do_not_add_up():
    assert reported_s(lambda time: ON if time % 0.3 < 0.05 else OFF)[0] < 0.06


@pytest.mark.parametrize("label", ["book", "laptop", "cup", "person"])
@pytest.mark.parametrize("box", [(-5, -5, 5, 5), (-300, -300, 300, 200), (-2, -200, 200, 2)])
def test_no_box_switches_it_off_even_while_its_tag_is_covered(label, box):
    session, found = Session(), [SceneObject(1, label, tuple(np.tile(ON, 2) + box))]
    views = session.frames(1, SHOT, TABLE, found, ON) + session.frames(25, SHOT, WITHOUT, found, ON)
    assert {view.marker for view in views} == {Marker.STOP}


def test_it_counts_as_seen_only_once_it_has_been_and_until_it_is_covered():
    session = Session()
    assert not session.frame(SHOT, WITHOUT).stop_seen
    assert session.frame(SHOT, TABLE).stop_seen
    seen = [view.stop_seen for view in session.frames(20, SHOT, WITHOUT)]
    assert 0.2 * seen.index(False) == pytest.approx(STOP_COVERED_S, abs=0.21)
    assert session.frame(SHOT, TABLE).stop_seen


def test_it_stays_seen_for_a_minute_while_the_head_is_turned_away():
    session, away = Session(), Shot(at=(0.3, -0.35, 0.05))
    session.frame(SHOT, TABLE)
    elsewhere = away.sighting(away.picture(TAGS + MARKERS))
    assert elsewhere.pose
    assert not elsewhere.pose.shows(STOP_AT)
    away.sighting = lambda _, time: replace(elsewhere, info=away.info(time))
    seen = [view.stop_seen for view in session.frames(320, away, None)]
    assert 0.2 * seen.index(False) == pytest.approx(STOP_PLACE_KEPT_S, abs=0.21)


def test_of_two_stop_markers_the_hidden_one_still_works_while_the_other_is_read():
    second = (MARKERS[1][0], square_at(0.55, -0.1, 0, 0, MARKER_CARD_M))
    session = Session()
    session.frame(SHOT, SHOT.picture((*TAGS, *MARKERS, second)))
    views = session.frames(25, SHOT, SHOT.picture((*TAGS, second)), gaze=ON)
    assert {(view.marker, view.stop_seen) for view in views} == {(Marker.STOP, True)}
