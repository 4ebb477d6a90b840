"""From pixels and noisy gaze to physics. Seeds below 1000 are kept for the reported figures."""

from itertools import chain, islice

import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Action
from girsdf_ros.sim import arm_scenes
from girsdf_ros.sim.table.video import FRAME_RATE_HZ
from tools.arm_trials import run_trial

MODEL = "pretrained"


@pytest.mark.parametrize(
    "seed",
    [1004, 1043, 1108],
    ids=["beside a phone taken for a book", "past an undetected box", "close to a tall bottle"],
)
def test_a_simulated_scene_lifts_the_intended_object_and_disturbs_no_other(seed):
    verdict = run_trial(MODEL, Action.GRASP, seed)
    assert verdict.lifted, verdict.reason
    assert not verdict.disturbed_another
    assert verdict.error_m < 0.015


def test_a_viewer_moves_nothing():
    assert not run_trial(MODEL, Action.VIEW, 1004).moved


def test_an_object_taken_away_before_its_confirmation_is_not_reached_for(monkeypatch):
    seed, paint, film = 1043, arm_scenes.paint, arm_scenes.film
    scene = arm_scenes.arm_scene(seed)
    commit = next(i.time for i, _ in scene.run(load_settings()) if i.committed)
    taken = round((commit + 1.0) * FRAME_RATE_HZ)

    def without_it(table, *others):
        return paint([thing for thing in table if thing.object_id != scene.intended_id], *others)

    def taking_it(bare, heads):
        return chain(islice(film(scene.still, heads), taken), film(bare, heads[taken:]))

    monkeypatch.setattr(arm_scenes, "paint", without_it)
    monkeypatch.setattr(arm_scenes, "film", taking_it)
    verdict = run_trial(MODEL, Action.GRASP, seed)
    assert verdict.committed
    assert not verdict.moved
    assert "uncertain by 4.0 cm" in verdict.reason
