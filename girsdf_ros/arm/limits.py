"""Every limit that starts or stops the arm. docs/reference/safety.md has the resulting rules.

Each cause of a stop has one timeout, counted in one node, so timeouts never add up. Six of them are
parameters, which `stop_timeouts_s` lists with the rest. An arm's speeds and its distance from the
head are in that arm's YAML.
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
"""Counted from the capture of the last frame whose tags gave a pose. The arm rests within 1 s."""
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
STOP_PLACE_KEPT_S, STOP_KEPT_S = 60.0, 3.0
"""How long a hidden stop marker still works: with a pose, and by head motion alone."""
LONGEST_STEP_S = 0.1
"""One frame or gaze sample adds at most this to a look, whatever the gap before it."""
UNSURE_M = 0.04
"""The uncertainty of an object that could not be measured. By default, no target may have it."""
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
"""The least detector score at which a box counts as a hand or a person."""
SEARCH_CHANGING_S, SEARCH_STILL_S = 0.25, 2.0
"""The time between searches for people, in a changing picture and in a still one."""
PEOPLE_UNSEEN_S = 1.5
"""The arm may not move once a changing picture has gone this long without a search for people."""
OBSTACLES_LOST_S = 0.3
"""Without a list of the obstacles for this long, the arm may not move."""
PERSON_CLEARANCE_M = 0.1
"""Kept between a person and the line from the arm's base over the target towards the wearer."""
NEAREST_TO_HEAD_M = 0.35
"""That line ends this far from the head, seen from above, to leave out the wearer's own body."""

# A node that has been stalled, as by a full disk or Ctrl-Z.
STALL_S = 0.3
"""A node has been stalled if it did nothing for this long."""
MANIPULATOR_CATCH_UP_S = 3.5
"""The manipulator starts nothing for this long after a stall: DDS may take 3 s to resend a stop."""
SERVER_CATCH_UP_S = 0.2
"""The server sends nothing for this long after a stall, while it reads the queued joint states."""

# The manipulator and the server.
HEARTBEAT_PERIOD_S = 0.05
STOP_REPEAT_S = 0.05
"""A stop is sent again this often until it is confirmed."""
ANSWER_S = 3.0
"""A server must accept or refuse a goal within this time."""
FEEDBACK_S = 1.0
"""The longest silence of the bundled server during a grasp."""
PROGRESS_STEP = 0.05
"""Each time progress grows by this, grasp_timeout_s restarts, so that a slowed arm can finish."""

# The planner.
PLANNING_S = 5.0
LARGEST_TARGET_M, MOST_OBSTACLES, OFF_TABLE_M = 0.5, 100, 0.05
"""A goal is rejected if its target is larger, has more obstacles, or is further off the table."""
SIZE_ERROR, HEADROOM_M = 0.1, 0.01
"""Objects count as larger than measured by this share, and then as taller by this height."""
CROSSING_M = 0.22
"""The gripper crosses the table at this height, above most objects that the detector missed."""
LARGEST_JOINT_STEP = 0.25
"""In radians between a path's samples. More means a singularity, where the path is unknown."""
SPEED_SHARE = 0.95
"""Paths use this share of each speed limit, leaving room for splines and network jitter."""

# The bundled server and the arm.
HORIZON_S = 0.45
"""The length of each trajectory, which ends at rest. A dead server moves the arm no further."""
STOP_S = 0.1
"""The length of the trajectory that stops the arm."""
FRESH_TO_MOVE_S, FRESH_TO_STOP_S = 0.05, 0.1
"""Commands start from the measured position, so none is sent if the joint state is older."""
BLOCKED_S, SLOWEST_SCALE = 0.5, 0.04
"""An arm is blocked if it makes less than this share of the commanded progress in that time."""
ARRIVAL_S = 2.0
"""The arm and the fingers must arrive this soon after the end of a move has been sent."""
GLITCH_SPEED, GLITCH_RAD = 2.0, 0.02
"""A joint state is ignored if it implies this many times the top speed, plus this angle."""
SAME_WIDTH_M = 0.004
"""Finger widths that differ by less count as the same, and a narrower one counts as closed."""
THINNEST_SHARE, NECK_SHARE = 0.6, 0.25
"""A catch must be wider than THINNEST_SHARE of the target, or NECK_SHARE of a bottle."""
HUMAN_FINGER_M, THIN_TARGET_SHARE = 0.022, 0.6
"""It must also exceed the smaller of HUMAN_FINGER_M and THIN_TARGET_SHARE of the target's width."""
SLIPPED_SHARE = 0.6
"""The object has slipped out once the fingers close to this share of the width they gripped."""
LET_GO_M = 0.03
"""Fingers that let go open at least this much wider."""
OPEN_REPEAT_S, OPEN_TRIED_S = 0.3, 10.0
"""If the fingers do not open, the command is repeated this often, for this long."""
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
