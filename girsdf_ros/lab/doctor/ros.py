"""Checks ROS in child processes, so that a crash in ROS cannot end the doctor."""

import os
import secrets
import subprocess
import sys

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.children import Children
from girsdf_ros.lab.doctor.finding import REINSTALL, Finding
from girsdf_ros.lab.doctor.machine import PROFILE_VARIABLES

TIMEOUT_S = 30.0
SETTINGS = ("ROS_DOMAIN_ID", "RMW_IMPLEMENTATION", "ROS_SECURITY_ENABLE", "AMENT_PREFIX_PATH")


def round_trip() -> Finding:
    # A profile can name peers on other machines. The shared-memory check reads it instead.
    ignored = (*PROFILE_VARIABLES, "CYCLONEDDS_URI")
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    namespace = f"girsdf_doctor_{secrets.token_hex(4)}"
    module, quiet = "girsdf_ros.lab.doctor.round_trip", subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", module, namespace]
    with Children() as ends:
        ends.start("echo", module, [namespace, "echo"], env=environment, stdout=quiet, stderr=quiet)
        try:
            asked = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_S
            )
        except subprocess.TimeoutExpired as error:
            raise UserError(
                "Two ROS processes on this machine cannot hear each other. Bring the loopback "
                "interface up, and let the firewall pass UDP on it."
            ) from error
    if not asked.returncode:
        return Finding("ok", asked.stdout.strip().splitlines()[-1])
    errors = [line for line in map(str.strip, asked.stderr.splitlines()) if line]
    cause = errors[-1].rstrip(".") if errors else f"ROS ended with status {asked.returncode}"
    given = ", ".join(f"{name}={os.environ[name]}" for name in SETTINGS if name in os.environ)
    settings = f"Check {given}. " if given else ""
    raise UserError(
        f"{cause}. {settings}A pip install needs a shell where no other ROS is "
        f"sourced; a colcon one needs its install/setup.bash. Or: {REINSTALL}"
    )
