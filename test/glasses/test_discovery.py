"""Discovery multicasts, so it is only ever tried in a network namespace of the test's own."""

import subprocess
import sys
from pathlib import Path

import pytest

from test.namespace import in_a_network_of_its_own

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fresh_state")]


def play(scene):
    script = [sys.executable, "-m", "test.glasses.discovery_scenes", scene]
    command, root = [*in_a_network_of_its_own(), *script], Path(__file__).parents[2]
    ended = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=120)
    return ended.returncode, ended.stderr


def test_several_phones_are_listed_for_a_choice_even_if_one_answers_first():
    assert play("several") == (0, "")


def test_a_lone_phone_is_awaited_and_followed_to_a_new_address_past_a_stranger():
    assert play("one") == (0, "")


def test_a_later_run_names_a_lone_stranger_and_waits_for_the_phone_used_before():
    assert play("remembered") == (0, "")
