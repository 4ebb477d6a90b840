"""gaze_map: the attention image.

Subscribes  aligned_gaze (AlignedGaze)
Publishes   gaze_map (GazeMap), one for each input
"""

from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode


class GazeMapNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("gaze_map")
        self._stage = GazeMapper(self.settings.gaze_map)
        self._output = self.create_publisher(msg.GazeMap, topics.GAZE_MAP, 1)
        self.listen(msg.AlignedGaze, topics.ALIGNED_GAZE, self._draw)

    def _draw(self, message: msg.AlignedGaze) -> None:
        aligned = messages.aligned_gaze_from(message)
        drawn = self._stage.step(aligned)
        output = msg.GazeMap(header=message.header, aligned=message, sigma_deg=drawn.sigma_deg)
        output.image = messages.image_message(aligned.info.time, drawn.image)
        self._output.publish(output)
