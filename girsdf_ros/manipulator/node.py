"""manipulator: reports, once for each commit, which object it would grasp.

Subscribes  intention (Intention)
Publishes   nothing, so nothing here can move an arm
"""

from girsdf import msg

from girsdf_ros.common import topics
from girsdf_ros.manipulator.stage import Manipulator
from girsdf_ros.ros import messages
from girsdf_ros.ros.base_node import GraphNode


class ManipulatorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("manipulator")
        self._stage = Manipulator()
        self.listen(msg.Intention, topics.INTENTION, self._report, depth=10)

    def _report(self, message: msg.Intention) -> None:
        intention = messages.intention_from(message)
        if self._stage.step(intention):
            self.get_logger().info(
                f"Would grasp the {intention.label} (object {intention.object_id}, "
                f"commit {intention.commit_id}); no arm is named, so nothing moves."
            )


NODE = ManipulatorNode
