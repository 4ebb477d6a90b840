"""One end of the ROS check: `python -m girsdf_ros.lab.doctor.round_trip NAMESPACE [echo]`.

It times a frame's round trip to the other end, and stays on this machine.
"""

import statistics
import sys
import time
from contextlib import suppress

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.processes.interruption import end_with_parent, interruptible
from girsdf_ros.nodes.dds.fastdds import use_large_segment
from girsdf_ros.nodes.dds.isolation import keep_on_this_machine

TRIPS = 5
SIDE_PX = 416


def main(namespace: str, echo: bool) -> None:
    # Imported here, since the environment's variables must be set before ROS loads.
    import numpy as np
    from girsdf import msg
    from rclpy.utilities import get_rmw_implementation_identifier

    from girsdf_ros.nodes.base import messages
    from girsdf_ros.nodes.base.node import BaseNode
    from girsdf_ros.nodes.base.session import RosSession

    trips: list[float] = []
    with RosSession() as session:
        name, other = ("echo", "ask") if echo else ("ask", "echo")
        node = session.add(BaseNode(name, namespace=namespace, enable_rosout=False))
        output = node.create_publisher(msg.Scene, name, 1)
        image = messages.image_message(0.0, np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8))

        def ask() -> None:
            output.publish(msg.Scene(header=messages.header(time.time()), image=image))

        def take_answer(scene: msg.Scene) -> None:
            trips.append(time.time() - messages.time_of(scene.header))
            node.done = len(trips) >= TRIPS

        node.create_subscription(msg.Scene, other, output.publish if echo else take_answer, 1)
        if not echo:
            node.every(0.05, ask)
        session.spin()
    print(
        f"A frame went to another process and back in {1000 * statistics.median(trips):.1f} ms, "
        f"by {get_rmw_implementation_identifier()}."
    )


if __name__ == "__main__":
    end_with_parent()
    keep_on_this_machine()
    use_large_segment()
    try:
        with suppress(KeyboardInterrupt), interruptible():
            main(sys.argv[1], echo=sys.argv[2:] == ["echo"])
    except Exception as error:  # The doctor quotes the last line, and ROS's errors span many.
        sys.exit(one_line(error) if isinstance(error, UserError) else repr(error))
