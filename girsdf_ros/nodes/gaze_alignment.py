"""gaze_alignment: recent gaze, carried into the present frame.

Subscribes  paired_scene (Scene)
Publishes   aligned_gaze (AlignedGaze), one for each scene
"""

from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode


class GazeAlignmentNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("gaze_alignment")
        self._stage = GazeAlignment(self.settings.gaze_alignment)
        self._output = self.create_publisher(msg.AlignedGaze, topics.ALIGNED_GAZE, 1)
        self.listen(msg.Scene, topics.SCENE, self._align)

    def _align(self, scene: msg.Scene) -> None:
        aligned = self._stage.step(messages.scene_from(scene))
        self._output.publish(messages.aligned_gaze_message(aligned))
