"""Runs one node, or several: `python -m girsdf_ros.nodes.bringup.process NODE...`."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.processes.interruption import END_WITH_PARENT, end_with_parent, interruptible
from girsdf_ros.core.processes.threads import use_single_threads
from girsdf_ros.nodes.dds.claims import CLAIM, REFUSED, SecondGraphError
from girsdf_ros.nodes.dds.fastdds import LARGE_SEGMENT, PICTURE_NODES, SMALL_SEGMENT, use_profile
from girsdf_ros.nodes.dds.isolation import shares_all

CHECK_PERIOD_S = 1.0


def main(names: Sequence[str]) -> None:
    use_single_threads()
    if os.environ.pop(END_WITH_PARENT, ""):
        end_with_parent()
    # Unless all topics are shared, images use the private network and its own segment.
    sends_images = shares_all() and not PICTURE_NODES.isdisjoint(names)
    use_profile(LARGE_SEGMENT if sends_images else SMALL_SEGMENT)
    try:
        with interruptible():
            _run(names)
    except KeyboardInterrupt:
        # Without this, Python dies by the signal if it came while a dataclass was being defined.
        sys.exit(0)
    except (UserError, OSError) as error:
        if isinstance(error, SecondGraphError) and CLAIM in os.environ:
            sys.exit(REFUSED)
        sys.exit(f"girsdf: {one_line(error)}")


def _run(names: Sequence[str]) -> None:
    from girsdf_ros.nodes.base.session import RosSession
    from girsdf_ros.nodes.dds.discovery import note_joining
    from girsdf_ros.nodes.dds.one_graph import OneGraph
    from girsdf_ros.nodes.dds.private_network import check_reach, private_network

    with ExitStack() as outlives_nodes, RosSession(sys.argv) as session:
        # These two join DDS at once, so discovery runs while libraries and models load.
        graph = outlives_nodes.enter_context(OneGraph(names, sys.argv))
        outlives_nodes.enter_context(private_network(names, graph.node.get_namespace()))
        note_joining()
        classes = [_node_class(name) for name in names]
        graph.wait_for_turn()
        check_reach(graph.node)
        for node_class in classes:
            session.add(node_class())
        # A full collection would walk every module's objects, and hold up a frame.
        gc.freeze()
        while not session.spin(CHECK_PERIOD_S):
            graph.check()


def _node_class(name: str) -> type:
    module = importlib.import_module(f"girsdf_ros.nodes.{name}")
    return getattr(module, f"{name.title().replace('_', '')}Node")


if __name__ == "__main__":
    main(list(takewhile(lambda argument: not argument.startswith("-"), sys.argv[1:])))
