"""Every limit that starts or stops the arm. docs/safety.md states the promises that follow.

A cause has one timeout, counted in one node, so that no two can add up. Users tune six of them,
which are therefore parameters: `stop_timeouts_s` lists those with the rest. An arm's speeds and
keep-out belong to the arm, and are in its YAML.
"""

from typing import NamedTuple

from girsdf_ros.core.config.settings import Settings


class OverlapRule(NamedTuple):
    """Two objects overlap within `least_m`, or within the sum of these shares of their widths."""

    least_m: float
    of_narrower: float
    of_wider: float


# The wearer and the table, as the locator and the manipulator judge them.
OLDEST_FRAME_S = 1.0
"""An older frame is ignored, unless it shows a look at the stop marker."""
TAGS_LOST_S = 0.8
"""From the capture of the last frame whose tags gave a pose. The arm then rests within 1 s."""
HEAD_MOVED_M, HEAD_MOVED_S = 0.12, 0.15
"""How far, and for how long, the head may be from where it was when the grasp was planned."""
GAZE_ERROR_DEG = 3.0
"""Gaze counts this far outside the stop card, and this far from the confirm card's middle."""
CONFIRM_CLEARANCE_DEG = 2.0
"""Gaze confirms only this far from every object. If locator.gaze_error_deg exceeds GAZE_ERROR_DEG,
the excess is added both to this and to the stop card's reach."""
CARD_READ_S = 0.6
"""A card counts as in plain view for this long after its tag was read."""
STOP_COVERED_S = 3.0
"""No grasp starts once the stop marker's place has been in view this long without its tag."""
STOP_PLACE_KEPT_S = 60.0
"""A look at where the stop marker lay still stops the arm for this long."""
MISSING_S, OUT_OF_VIEW_S = 3.0, 30.0
"""How long something stays an obstacle when the detector misses it, or cannot see its place."""

# Comparing two located objects (matching.py).
SAME_OBJECT_M = 0.04
"""Two objects with one label are the same within this distance: a few times the usual error."""
TARGET_MOVED_M = 0.03
"""A target that is this far from its earlier place has been moved, and is not grasped."""
NEIGHBOUR_MOVED_M = 0.004
"""A neighbour of the held object has moved if it is this far off, plus both uncertainties."""
OVERLAP_IN_FRAMES, OVERLAP_IN_GOALS = OverlapRule(0.03, 1 / 2, 0), OverlapRule(0.04, 1 / 3, 1 / 3)
"""A remembered obstacle is forgotten once a listed object overlaps it. The locator compares nearby
frames. The server compares goals, between which the head has moved, so its rule is wider."""

# People.
PERSON_SCORE = 0.4
"""The detector's score from which a box is a hand or a person."""
PEOPLE_UNSEEN_S = 1.5
"""The arm may not move once a changing picture has gone this long without a search for people."""
OBSTACLES_LOST_S = 0.3
"""Without a list of the obstacles for this long, the arm may not move."""
PERSON_CLEARANCE_M = 0.1
"""Kept between a person and the line from the arm's base over the target towards the wearer."""
NEAREST_TO_HEAD_M = 0.35
"""Where that line ends, seen from above. The wearer's own lap and shoulders are nearer."""

# A node that has been stalled, as by a full disk or Ctrl-Z.
STALL_S = 0.3
"""A node has been stalled if it did nothing for this long."""
MANIPULATOR_CATCH_UP_S = 3.5
"""It starts nothing for this long afterwards. DDS resends a stop that was lost within 3 s."""
SERVER_CATCH_UP_S = 0.2
"""It commands nothing for this long afterwards, while the queued joint states are read."""

# The manipulator and the server.
HEARTBEAT_PERIOD_S = 0.05
STOP_REPEAT_S = 0.05
"""A stop is sent again this often until it is confirmed."""
ANSWER_S = 3.0
"""For a server to accept a goal."""
FEEDBACK_S = 1.0
"""The longest silence of the bundled server during a grasp."""
PROGRESS_STEP = 0.05
"""Each such share of a grasp restarts manipulator.grasp_timeout_s, so a slowed arm can finish."""

# The bundled server and the arm.
PLANNING_S = 5.0
HORIZON_S = 0.45
"""The length of each trajectory, which ends at rest. A dead server moves the arm no further."""
STOP_S = 0.1
"""The length of the trajectory that stops the arm."""
FRESH_TO_MOVE_S, FRESH_TO_STOP_S = 0.05, 0.1
"""A command is worked out from where the arm is, so none is sent on an older joint state."""
BLOCKED_S, SLOWEST_SCALE = 0.5, 0.04
"""An arm is blocked if it makes less than this share of the commanded progress in that time."""
ARRIVAL_S = 2.0
"""For the arm and the fingers to arrive once a move has been sent to its end."""
WILDEST_SPEED, WILDEST_STEP = 2.0, 0.02
"""A joint state is false if it needs so many times the top speed, and so many radians more."""
THINNEST_SHARE, NECK_SHARE = 0.6, 0.25
"""What the fingers close on must be wider than this share of the target, or of one with a neck."""
SLIPPED_SHARE = 0.6
"""Fingers that close to this share of the width that they caught have lost the object."""
OPEN_REPEAT_S, OPEN_TRIED_S = 0.3, 10.0
"""Fingers that do not open are told again this often, for this long."""
FINGER_M, FINGER_SHARE = 0.022, 0.6
"""It must be wider than a person's finger too, or than this share of a target that is as thin."""
HIDDEN_BY_ARM_S = 600.0
"""How long an object that is no longer listed stays an obstacle, if the arm may be hiding it."""


def stop_timeouts_s(settings: Settings) -> dict[str, float]:
    """How long each cause must last before it stops a grasp."""
    return {
        "stop marker": settings.manipulator.stop_look_s,
        "gaze lost": settings.manipulator.gaze_lost_s,
        "frames lost": settings.manipulator.stale_s,
        "tags lost": TAGS_LOST_S,
        "head moved": HEAD_MOVED_S,
        "obstacles lost": OBSTACLES_LOST_S,
        "people unseen": PEOPLE_UNSEEN_S,
        "manipulator stalled": STALL_S,
        "no answer": ANSWER_S,
        "no feedback": FEEDBACK_S,
        "no progress": settings.manipulator.grasp_timeout_s,
        "heartbeat lost": settings.arm_server.heartbeat_s,
        "joint states lost": settings.arm_server.joint_states_s,
        "arm blocked": BLOCKED_S,
        "server dead": HORIZON_S,
    }
