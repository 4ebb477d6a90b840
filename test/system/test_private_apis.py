"""Calls that another release of ROS may break stay in one file each."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RCLPY = r"rclpy\.impl|from rclpy import .*\bimpl\b|\b_rclpy|\.handle\b|\b(node|owner)\._[a-z]"


@pytest.mark.parametrize(
    ("pattern", "home"), [(RCLPY, "rclpy_internals.py"), ("eprosima", "fastdds.py")]
)
def test_one_file_uses_the_private_api(pattern, home):
    folders = ("girsdf_ros", "examples", "launch", "tools")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    assert [path.name for path in files if re.search(pattern, path.read_text())] == [home]
