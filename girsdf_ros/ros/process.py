"""A process that runs one node, or several: `python -m girsdf_ros.ros.process NODE...`."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile

from girsdf_ros.common.errors import UserError, one_line
from girsdf_ros.common.interruption import END_WITH_PARENT, end_with_parent, interruptible
from girsdf_ros.common.threads import use_single_threads
from girsdf_ros.ros.claims import CLAIM, REFUSED, SecondGraphError
from girsdf_ros.ros.fastdds import PICTURE_NODES, use_large_segment, use_small_segment
from girsdf_ros.ros.isolation import shares_all

CHECK_PERIOD_S = 1.0


def main(names: Sequence[str]) -> None:
    use_single_threads()
    if os.environ.pop(END_WITH_PARENT, ""):
        end_with_parent()
    # Unless all are shared, large images go by the private network, which has its own segment.
    if shares_all() and not PICTURE_NODES.isdisjoint(names):
        use_large_segment()
    else:
        use_small_segment()
    try:
        with interruptible():
            _run(names)
    except KeyboardInterrupt:
        # Explicitly, or Python ends by the signal if that came while a dataclass was being made.
        sys.exit(0)
    except (UserError, OSError) as error:
        if isinstance(error, SecondGraphError) and CLAIM in os.environ:
            sys.exit(REFUSED)
        sys.exit(f"girsdf: {one_line(error)}")


def _run(names: Sequence[str]) -> None:
    from girsdf_ros.ros.discovery import note_joining
    from girsdf_ros.ros.one_graph import OneGraph
    from girsdf_ros.ros.private_network import check_reach, private_network
    from girsdf_ros.ros.session import RosSession

    with ExitStack() as outlives_nodes, RosSession(sys.argv) as session:
        # Their hidden nodes join DDS, so discovery runs while libraries and models load.
        graph = outlives_nodes.enter_context(OneGraph(names, sys.argv))
        outlives_nodes.enter_context(private_network(names, graph.node.get_namespace()))
        note_joining()
        modules = [importlib.import_module(f"girsdf_ros.{name}.node") for name in names]
        graph.wait_for_turn()
        check_reach(graph.node)
        for module in modules:
            session.add(module.NODE())
        session.go_lean()
        # A full collection would walk every module's objects, and hold up a frame.
        gc.freeze()
        while not session.spin(CHECK_PERIOD_S):
            graph.check()


if __name__ == "__main__":
    main(list(takewhile(lambda argument: not argument.startswith("-"), sys.argv[1:])))
