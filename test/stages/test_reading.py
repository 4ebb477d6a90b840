"""Plain reading does not commit, and unsteady looks still do. All of this gaze is simulated."""

import numpy as np
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Action
from girsdf_ros.intention.scorers import SCORERS
from test.scenes import commits
from tools import unsteady_looks
from tools.unsteady_looks import TIMES, fixations, nystagmus, scatter, tremor, words

DIRECTIONS = {"rightwards": 1, "leftwards": -1, "down": 1j, "up": -1j, "aslant": np.exp(0.6j)}


def watch(degrees, overrides=None, noise_deg=0.25, **options):
    noise = scatter(np.random.default_rng(0), len(TIMES), noise_deg)
    return unsteady_looks.watch(degrees + noise, load_settings(overrides), **options)


def reading(per_line=5, step_deg=2.0, each_s=0.25):
    return fixations(words(round(8 / each_s), per_line, step_deg), each_s)


def blinking(degrees):
    return np.where(TIMES % 1.7 > 1.5, complex(np.nan, np.nan), degrees)


@pytest.mark.parametrize("direction", DIRECTIONS.values(), ids=list(DIRECTIONS))
@pytest.mark.parametrize(
    "text",
    [(5, 2.0, 0.25), (4, 1.0, 0.25), (6, 0.6, 0.25), (12, 0.4, 0.2), (5, 1.5, 0.6), (2, 2.0, 0.3)],
    ids=["a book", "a phone", "small print", "tiny steps", "slowly", "a narrow column"],
)
def test_reading_never_commits(text, direction):
    assert commits(watch(direction * reading(*text))) == []


@pytest.mark.parametrize("every", [1, 3, 7], ids=["200 Hz", "67 Hz", "29 Hz"])
def test_nor_does_it_with_blinks_on_any_tracker(every):
    assert commits(watch(blinking(reading(step_deg=1.5)), every=every)) == []


@pytest.mark.parametrize("fusion", ["hmm", "none"])
@pytest.mark.parametrize("model", list(SCORERS))
def test_every_model_and_fusion_tells_reading_from_a_look(model, fusion):
    chosen = {"gaze_yolo.model": model, "fusion.fusion": fusion}
    read = watch(reading(4, 0.9, 0.4), chosen, noise_deg=0.1)
    assert commits(read) == []
    assert Action.GRASP not in {i.action for i in read if i.time > 2}
    assert commits(watch(0j * TIMES, chosen, noise_deg=0.1)) == ["book"]


def test_gaze_that_steps_round_an_object_never_commits():
    assert commits(watch(fixations(2 * np.exp(1.2j * np.arange(27)), 0.3))) == []


def test_a_reader_who_stops_and_holds_commits_three_seconds_later():
    first = next(i for i in watch(reading()[np.arange(len(TIMES)).clip(max=820)]) if i.committed)
    assert 6 < first.time < 7.2


STEADY_LOOKS = {
    "tremor": tremor(5, 1.2),
    "slow tremor": tremor(1.5, 1.5),
    "circling tremor": np.exp(2j * np.pi * 3 * TIMES),
    "fast nystagmus": nystagmus(4, 2),
    "wide nystagmus": nystagmus(2, 4),
    "slow nystagmus": nystagmus(1.2, 3),
    "square-wave jerks": 1.5 * (TIMES % 0.7 > 0.48),
    "microsaccades": fixations(scatter(np.random.default_rng(0), 20, 0.3), 0.4),
    "an undershoot": fixations(np.array([-4.0, -1, 0]), 0.2),
}


@pytest.mark.parametrize("direction", [1 + 0j, 1j], ids=["across", "upright"])
@pytest.mark.parametrize("look", STEADY_LOOKS.values(), ids=list(STEADY_LOOKS))
def test_an_unsteady_look_with_blinks_commits_on_time(look, direction):
    intentions = watch(blinking(direction * look))
    assert all(i.commit_id == 1 for i in intentions if i.time > 3.7)


def test_gaze_that_follows_a_moving_object_is_not_reading_it():
    def path(time):
        return 2 * time - 8 + 0j

    assert commits(watch(path(TIMES), book=path)) == ["book"]


def test_a_glance_away_and_back_among_small_refixations_is_no_reading():
    places = np.array([0, 0.8, 1.4, 7, 1.3, 0.6, 0.1, 0.1]) + 0j
    gaze = fixations(places, np.array([0.4, 0.4, 0.5, 0.2, 0.4, 0.4, 0.5, 5]))
    intentions = watch(gaze, noise_deg=0.1)
    assert next(i.time for i in intentions if i.committed) < 3.8
