"""COCO's classes, and which labels may be targets."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from girsdf_ros.core.errors import UserError, did_you_mean


def split_labels(text: str) -> tuple[str, ...]:
    return tuple(label.strip() for label in text.split(",") if label.strip())


COCO = split_labels(
    """person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light,
    fire hydrant, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant,
    bear, zebra, giraffe, backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard,
    sports ball, kite, baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle,
    wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot,
    hot dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet, tv, laptop,
    mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book, clock,
    vase, scissors, teddy bear, hair drier, toothbrush"""
)
COCO_IDS = tuple(sorted(set(range(1, 91)) - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}))
"""The data set's own numbering of those classes, which has gaps."""

GRASPABLE = split_labels(
    """sports ball, bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich,
    orange, broccoli, carrot, hot dog, pizza, donut, cake, mouse, remote, cell phone, book, vase,
    scissors, teddy bear, hair drier, toothbrush"""
)
UNNAMED = "object"
"""The label of a thing that has been outlined, and that the detector has no name for."""
PEOPLE = split_labels("person, people, human, man, woman, boy, girl, child, human body")
FURNITURE = split_labels(
    "dining table, table, diningtable, desk, coffee table, bench, chair, couch, bed"
)
BACKDROPS = frozenset(PEOPLE + FURNITURE)
"""Their boxes lie behind the objects, so they do not compete with them for gaze."""
LIMBS = split_labels("face, head, hand, arm, human face, human head, human hand, human arm")
NOT_GRASPABLE = frozenset(COCO).difference(GRASPABLE).union(BACKDROPS, LIMBS)


@lru_cache(1024)
def plain(label: str) -> str:
    return " ".join(label.replace("_", " ").casefold().split())


def is_person(label: str) -> bool:
    """Parts of the body count too."""
    return plain(label) in PEOPLE + LIMBS


def check_targets(targets: str, classes: Sequence[str], network: str) -> None:
    known = {plain(label) for label in classes}
    for label in split_labels(targets):
        if plain(label) not in known:
            raise UserError(
                f"gaze_yolo.targets names {label!r}, which {network} does not know; "
                f"choose from {', '.join(classes)}." + did_you_mean(plain(label), known)
            )


def target_filter(targets: str) -> Callable[[str], bool]:
    """Without a list, a lab's own classes are targets: it trained them to be picked up."""
    listed = {plain(label) for label in split_labels(targets)}
    if listed:
        return lambda label: plain(label) in listed
    return lambda label: plain(label) not in NOT_GRASPABLE


def rival_filter(targets: str) -> Callable[[str], bool]:
    """Which labels compete for gaze. Non-targets do, so that a look at a knife is not taken for a
    look at the cup beside it."""
    is_target = target_filter(targets)
    return lambda label: is_target(label) or plain(label) not in BACKDROPS
