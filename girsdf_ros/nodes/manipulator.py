"""manipulator: turns a commit into one grasp, and stops the arm.

Subscribes  intention (Intention); with an arm, table (TableView), arm/stop and arm/released
            (Empty) too
Publishes   arm/state (ArmState); with an arm, grasp/heartbeat (Heartbeat) and target_pose too
Serves      arm/enable, arm/stop and arm/reset (Trigger), with an arm
Calls       grasp (Grasp), with an arm. With none it only logs each commit
"""

from girsdf import msg

from girsdf_ros.arm.manipulator.stage import NewCommits
from girsdf_ros.core import topics
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode

STATE_PERIOD_S = 0.1


class ManipulatorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("manipulator")
        states = self.create_publisher(msg.ArmState, topics.ARM_STATE, 10)
        if self.settings.manipulator.arm == "none":
            self._is_new_commit = NewCommits()
            self.listen(msg.Intention, topics.INTENTION, self._report, depth=10)
            no_arm = msg.ArmState(state="no arm")
            self.every(STATE_PERIOD_S, lambda: states.publish(no_arm))
        else:
            from girsdf_ros.nodes.parts.arm_control import ArmControl

            control = ArmControl(self, states.publish)
            self.every(STATE_PERIOD_S, lambda: states.publish(control.state))

    def _report(self, message: msg.Intention) -> None:
        if not message.committed:
            return
        intention = messages.intention_from(message)
        if self._is_new_commit(intention):
            self.get_logger().info(
                f"Would grasp the {intention.label} (object {intention.object_id}, "
                f"commit {intention.commit_id}); no arm is named, so nothing moves."
            )
