"""Discovery multicasts, so it is only ever tried in a network namespace of the test's own."""

import subprocess
import sys
from pathlib import Path

import pytest

SET_UP = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'


@pytest.fixture(scope="module")
def play():
    for flags in ("-n", "-rn"):
        isolated = ["unshare", flags, "sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {SET_UP}", "sh"]
        if subprocess.run(["env", *isolated, "true"], capture_output=True).returncode == 0:
            break
    else:
        pytest.skip("needs unshare and ip, and permission to make a network namespace")

    def play(scene):
        command = [*isolated, sys.executable, "-m", "test.glasses.discovery_scenes", scene]
        root = Path(__file__).parents[2]
        ended = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=120)
        return ended.returncode, ended.stderr

    return play


def test_several_phones_are_listed_for_a_choice_even_if_one_answers_first(play):
    assert play("several") == (0, "")


def test_a_lone_phone_is_awaited_and_followed_to_a_new_address_past_a_stranger(play):
    assert play("one") == (0, "")
