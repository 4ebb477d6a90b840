"""Run by test_discovery.py, as a script inside a network namespace, since mDNS multicasts."""

import socket
import sys
from contextlib import closing

import pytest

from girsdf_ros.core.errors import UserError
from girsdf_ros.sources.glasses.memory import PhoneMemory
from test.glasses.rig import Listener, Phone


def several():
    with closing(Phone(announce=True, device_id="quick", wait_for_client=True)) as quick:
        sink = Listener("pupil")
        with closing(Phone(announce=True, device_id="slow", wait_for_client=True)) as slow:
            sink.thread.join(30)
            with pytest.raises(UserError) as refusal:
                sink.close()
    assert quick.address in str(refusal.value)
    assert slow.address in str(refusal.value)
    assert quick.first_frame is None


def one():
    with closing(Phone(device_id="unannounced", loop=True)), closing(Listener("pupil")) as sink:
        assert "port 8080" in sink.wait_for_problem("No phone found")
        with closing(Phone(announce=True, device_id="own", loop=True)):
            sink.wait_for_data()
        sink.wait_for_problem("Lost the phone")
        with closing(Phone(announce=True, device_id="stranger", wait_for_client=True)) as stranger:
            assert stranger.address in sink.wait_for_problem("not the phone used before")
            moved = Phone(announce=True, device_id="own", loop=True, host="127.0.0.2")
            with closing(moved):
                sink.wait_for_data()
            assert any(moved.address in message for message, _ in sink.messages)
            assert stranger.first_frame is None
    assert PhoneMemory().usual().id.endswith("own")


def remembered():
    with closing(Phone(device_id="own", loop=True)) as own, closing(Listener(own.address)) as sink:
        sink.wait_for_data()
    with (
        closing(Phone(announce=True, device_id="stranger", wait_for_client=True)) as stranger,
        closing(Listener("pupil")) as sink,
    ):
        question = sink.wait_for_problem("not the phone used before")
        assert all(part in question for part in ("stranger", stranger.address, "own", "--source"))
        with closing(Phone(announce=True, device_id="own", loop=True, host="127.0.0.2")):
            sink.wait_for_data()
        assert stranger.first_frame is None


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a namespace of its own"
    {"several": several, "one": one, "remembered": remembered}[sys.argv[1]]()
