"""Runs the locator on every frame of a recording, without ROS."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from girsdf_ros.arm.locator import TAG_VIEW_PERIOD_S
from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.locator.others import OtherObjects
from girsdf_ros.arm.locator.stage import Locator
from girsdf_ros.arm.locator.tags import sight_tags
from girsdf_ros.arm.people_watch import PeopleWatch
from girsdf_ros.arm.records import TableView
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.records import Intention
from girsdf_ros.intention.pipeline import Step


def locate(steps: Iterable[Step], settings: Settings) -> Iterator[tuple[Intention, TableView]]:
    """Yields the messages that the manipulator would receive for each frame."""
    layout = load_layout(settings.locator.layout)
    locator, searched_at = Locator(layout, settings.marker_error_deg), -math.inf
    watch, others = PeopleWatch(settings.gaze_yolo, realtime=False), OtherObjects()
    for step in steps:
        info, picture = step.scored.info, step.frame.picture
        locator.add_motion(step.gaze_map.aligned)
        if listed := watch.other_objects(step.scene.image, step.gaze_map.aligned, step.scored):
            others.take(listed)
        yield step.intention, locator.step(*others.join(step.scored))
        # As in the node, tags are found only after their own frame has been published.
        if info.time - searched_at >= TAG_VIEW_PERIOD_S:
            searched_at = info.time
            grey = np.asarray(picture.to_ndarray(format="gray"), np.uint8) if picture else None
            locator.add_tags(sight_tags(info, step.frame.camera, grey, layout))
