"""A process that runs one node, or several: `python -m girsdf_ros.ros.process NODE...`."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from itertools import takewhile

from girsdf_ros.common.errors import UserError, one_line
from girsdf_ros.common.interruption import END_WITH_PARENT, end_with_parent, interruptible
from girsdf_ros.common.paths import share_folder
from girsdf_ros.common.threads import use_single_threads


def main(names: Sequence[str]) -> None:
    use_single_threads()
    if os.environ.pop(END_WITH_PARENT, ""):
        end_with_parent()
    if {"eye_tracker", "viewer"}.isdisjoint(names):
        _use_profile("fastdds_discovery.xml")
    else:
        use_large_segment()
    try:
        with interruptible():
            from girsdf_ros.ros.discovery import joined_early
            from girsdf_ros.ros.session import RosSession

            with RosSession(sys.argv) as session:
                with joined_early():
                    for name in names:
                        session.add(importlib.import_module(f"girsdf_ros.{name}.node").NODE())
                session.go_lean()
                # A full collection would walk every module's objects, and hold up a frame.
                gc.freeze()
                session.spin()
    except KeyboardInterrupt:
        # Explicitly, or Python ends by the signal if that came while a dataclass was being made.
        sys.exit(0)
    except (UserError, OSError) as error:
        sys.exit(f"girsdf: {one_line(error)}")


def use_large_segment() -> None:
    _use_profile("fastdds.xml")


def _use_profile(name: str) -> None:
    """Call before ROS starts. A Fast DDS profile of the user's own stands."""
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        profile = share_folder() / "config" / name
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(profile))


if __name__ == "__main__":
    main(list(takewhile(lambda argument: not argument.startswith("-"), sys.argv[1:])))
