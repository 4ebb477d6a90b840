import pytest

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import state_folder
from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.sources.glasses.memory import Identity, PhoneMemory
from girsdf_ros.sources.source import EMULATOR_ID_PREFIX

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fresh_state")]

OWN, COLLEAGUES = Identity("a53f", "Neon Companion"), Identity("77c1", "Neon Companion")
EMULATOR, OTHER_EMULATOR = (Identity(EMULATOR_ID_PREFIX + port, "emulator") for port in "12")
ALL = [OWN, COLLEAGUES, EMULATOR, OTHER_EMULATOR]


def admitted(memory):
    return list(filter(memory.admits, ALL))


@pytest.mark.parametrize(
    ("used", "discoverable"),
    [
        ([], ALL),
        ([OWN], [OWN]),
        ([OWN._replace(device_name="renamed since")], [OWN]),
        ([COLLEAGUES, OWN], [OWN]),
        ([OWN, EMULATOR], [OWN]),
        ([EMULATOR, OWN], [OWN]),
        ([OTHER_EMULATOR, EMULATOR], [OWN, COLLEAGUES, EMULATOR]),
    ],
)
def test_discovery_takes_only_the_last_real_phone_used(used, discoverable):
    for phone in used:
        PhoneMemory().keep(phone)
    assert admitted(PhoneMemory()) == discoverable


@pytest.mark.parametrize("phone", [OWN, EMULATOR])
def test_a_restarted_node_keeps_its_phone_whatever_another_graph_has_used(monkeypatch, phone):
    PhoneMemory("left").keep(phone)
    PhoneMemory("right").keep(COLLEAGUES)
    monkeypatch.setenv(RESTARTED, "1")
    restarted = PhoneMemory("left")
    assert admitted(restarted) == [phone]
    restarted.keep(phone)
    assert PhoneMemory().usual() == COLLEAGUES


def test_a_new_run_does_not_inherit_the_phone_of_one_with_the_same_graph_id(monkeypatch):
    PhoneMemory("lab").keep(COLLEAGUES)
    PhoneMemory("lab")
    monkeypatch.setenv(RESTARTED, "1")
    assert PhoneMemory("lab").of_this_run is None


@pytest.mark.parametrize("content", ["", "[]", '{"id": "a53f"}'])
def test_a_damaged_memory_admits_no_phone_until_an_address_is_given(content):
    PhoneMemory().keep(OWN)
    (state_folder() / "phone.json").write_text(content)
    with pytest.raises(UserError, match="give its address once"):
        PhoneMemory().admits(COLLEAGUES)
    PhoneMemory().keep(OWN)
    assert admitted(PhoneMemory()) == [OWN]


def test_a_restarted_node_refuses_another_phone_at_the_given_address(serve, listen, monkeypatch):
    own = serve(device_id="own", loop=True)
    first = listen(own.address, graph_id="lab")
    first.wait_for_data()
    first.close()
    own.close()
    stranger = serve(port=own.port, device_id="stranger", loop=True, wait_for_client=True)
    monkeypatch.setenv(RESTARTED, "1")
    restarted = listen(own.address, graph_id="lab")
    assert "stranger" in restarted.wait_for_problem("another phone answers")
    assert stranger.first_frame is None
    restarted.close()

    monkeypatch.delenv(RESTARTED)
    listen(stranger.address, graph_id="lab").wait_for_data()
    assert PhoneMemory().usual().id.endswith("stranger")


def test_a_memory_that_cannot_be_written_is_told_and_the_glasses_still_stream(serve, listen):
    state_folder().parent.write_text("a file in the folder's place")
    sink = listen(serve(loop=True).address, graph_id="lab")
    sink.wait_for_data()
    assert "always give its address" in sink.wait_for_problem("Cannot remember")
