"""Detects when the gaze or frames of a namespace start to come from a second source."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from girsdf_ros.nodes.dds.one_graph import claims_around

EYE_TRACKERS = ("eye_tracker", "_eye_tracker_private")
UNNAMED = "_NODE_NAME_UNKNOWN_"
"""A publisher's node name just after DDS has found it, before ROS has learnt the real one."""
PARTICIPANT_BYTES = 12
"""The start of a publisher's id, which all of one program's publishers share."""


class WearerWatch:
    """Messages do not identify the wearer, so each source counts as a different one. A source is
    one run of a graph, including restarts of its eye_tracker, or one run of another driver."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._seen: dict[str, dict[bytes, str | None]] = defaultdict(dict)
        """For each topic, the source of every participant that has published it, once known."""
        self.mixed = ""
        """The topic that has had a second source, if any."""

    def one_wearer(self, topics: Iterable[str]) -> bool:
        """Whether all that has arrived until now is known to be from one source."""
        return all(map(self._one_source, topics)) and not self.mixed

    def _one_source(self, topic: str) -> bool:
        seen, present = self._seen[topic], []
        for publisher in self._node.get_publishers_info_by_topic(topic):
            present.append(participant := bytes(publisher.endpoint_gid[:PARTICIPANT_BYTES]))
            seen[participant] = seen.get(participant) or self._source(publisher, participant)
        for participant in seen.keys() - present:
            seen[participant] = seen[participant] or participant.hex()
        if len(set(seen.values()) - {None}) > 1 or len(set(present)) < len(present):
            self.mixed = topic
        return len(seen) <= 1 or all(seen.values())

    def _source(self, publisher: Any, participant: bytes) -> str | None:
        if publisher.node_name == UNNAMED:
            return None
        ours = publisher.node_name in EYE_TRACKERS
        if not ours or publisher.node_namespace != self._node.get_namespace():
            return participant.hex()
        claims = claims_around(self._node)
        launches = {each.launch for each in claims if each.running and "eye_tracker" in each.nodes}
        return launches.pop() if len(launches) == 1 else participant.hex()
