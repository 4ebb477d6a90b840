import pytest

from girsdf_ros.core.notices import PROBLEMS
from girsdf_ros.sim.phone.faults import Faults
from test.glasses.rig import wait_for

pytestmark = pytest.mark.slow


def test_battery_clock_offset_validity_and_problems_are_measured(serve, listen):
    phone = serve(faults=Faults(clock_offset_s=5.0), loop=True)
    measured = listen(phone.address).measured
    wait_for(lambda: measured.get("gaze_valid") == 1)
    assert measured["battery_percent"] == 100
    wait_for(lambda: measured.get("clock_offset_s") == pytest.approx(5.0, abs=0.05))
    with phone.suffering("not-worn"):
        wait_for(lambda: "not being worn" in measured[PROBLEMS] and measured["gaze_valid"] == 0)
    wait_for(lambda: not measured[PROBLEMS])
