"""For commands that multicast, or that must reach no one even if the product is at fault."""

import subprocess
from functools import cache

import pytest

SET_UP = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'


@cache
def in_a_network_of_its_own():
    """What to put before a command. Skips the test where no such network can be made."""
    for flags in ("-n", "-rn"):
        prefix = ("unshare", flags, "sh", "-c", f"PATH=$PATH:/usr/sbin:/sbin; {SET_UP}", "sh")
        if subprocess.run(["env", *prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    pytest.skip("needs unshare and ip, and permission to make a network namespace")
