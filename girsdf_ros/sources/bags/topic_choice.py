"""Chooses which of a bag's topics hold the scene, the gaze and the camera's calibration."""

import re
from collections.abc import Collection

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.sources.bags.reader import Bag
from girsdf_ros.sources.bags.types import CAMERA_INFO, GAZES, IMAGES, OBJECTS


def scene_topic(bag: Bag) -> str:
    images = topics_of(bag, IMAGES, topics.IMAGE, topics.COMPRESSED_IMAGE) or topics_of(bag, IMAGES)
    # image_transport offers one camera as NAME, as NAME/compressed, and in formats that we skip.
    cameras: dict[str, str] = {}
    for topic in images or topics_of(bag, [OBJECTS], topics.SCENE_OBJECTS):
        if not topic.endswith(("/compressedDepth", "/zstd")):
            cameras.setdefault(topic.removesuffix("/compressed"), topic)
    return _only(bag, list(cameras.values()), "the scene", IMAGES)


def gaze_topic(bag: Bag) -> str:
    return _only(bag, topics_of(bag, GAZES, topics.GAZE) or topics_of(bag, GAZES), "gaze", GAZES)


def camera_info_topic(bag: Bag, scene: str) -> str:
    """The one beside the scene's topic, or else the only one that belongs to no other camera."""
    beside, infos = _info_beside(scene), topics_of(bag, [CAMERA_INFO])
    unclaimed = set(infos) - set(map(_info_beside, topics_of(bag, IMAGES)))
    return unclaimed.pop() if len(unclaimed) == 1 and beside not in infos else beside


def topics_of(bag: Bag, kinds: Collection[str], *names: str) -> list[str]:
    """Topics of these types, most messages first. With `names`, only those, in any namespace."""
    endings = tuple(f"/{name}" for name in names) or ""
    keys = (key for key, _ in bag.counts.most_common())
    found = (topic for topic, kind in keys if kind in kinds and f"/{topic}".endswith(endings))
    return list(dict.fromkeys(found))


def _info_beside(image_topic: str) -> str:
    return re.sub(r"[^/]*$", "camera_info", image_topic.removesuffix("/compressed"), count=1)


def _only(bag: Bag, found: list[str], role: str, kinds: Collection[str]) -> str:
    if not found:
        raise UserError(
            f"{bag.path} has no messages for {role}. Record a topic of {' or '.join(kinds)}."
        )
    if len(found) > 1:
        raise UserError(
            f"In {bag.path}, several topics could be {role}: {', '.join(sorted(found))}. Keep "
            "one, with `rosbags-convert --src BAG --dst NEW --exclude-topic OTHER...`."
        )
    return found[0]
