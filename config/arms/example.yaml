# A real arm: copy this file, measure your own, and start with `--arm PATH`. See docs/arms.md.
# Lengths are metres, in the base frame, whose z points up. These numbers are only an illustration.

# A .urdf, or an MJCF .xml, relative to this file's folder. Its meshes are not needed.
model: my_arm.urdf
base_frame: base_link  # the link that goals are given in; the tag layout's `frame`
tool_frame: tool0      # a link whose z points along the fingers

# Every joint from the base to the tool, in that order. Their ranges come from the model.
#   speed   the limit, in rad/s (m/s for a sliding joint)
#   radius  the link and its cables fit in a capsule of this radius, from this joint to the next
#   offset  optional: moves that capsule along this joint's axis, for a link that runs to one side
#   range   optional: [low, high], to use less than the model allows
joints:
  shoulder_pan_joint: {speed: 0.5, radius: 0.12, range: [-1.6, 1.6]}
  shoulder_lift_joint: {speed: 0.5, radius: 0.09, offset: 0.14}
  elbow_joint: {speed: 0.5, radius: 0.08}
  wrist_1_joint: {speed: 0.8, radius: 0.07}
  wrist_2_joint: {speed: 0.8, radius: 0.07}
  wrist_3_joint: {speed: 0.8, radius: 0.05}

# Two parallel fingers, on a joint trajectory controller of their own.
gripper:
  joint: finger_joint  # the joint that is commanded; others may mimic it
  open: 0.0            # its position when fully open
  closed: 0.7          # its position when closed on nothing
  opening: 0.14        # the gap between the fingers when fully open
  speed: 0.1           # how fast that gap changes, in m/s
  reach: 0.24          # from tool_frame to the fingertips, along its z
  closes_along: x      # the axis of tool_frame that the fingers move along: x or y
  # The size of a box around each part: along the closing direction, across it, and along z.
  finger: [0.02, 0.03, 0.1]
  palm: [0.17, 0.075, 0.1]

# Optional. These are the defaults.
topics:
  trajectory: joint_trajectory_controller/joint_trajectory
  gripper: gripper_controller/joint_trajectory
  joint_states: joint_states

limits:
  tool_speed: 0.15        # m/s, for every point of the arm, the gripper and what it carries
  following_error: 0.015  # the arm is stopped if it strays this far from its path
  clearance: 0.015        # kept from other objects, on top of their position's uncertainty
  head_keep_out: 0.35     # the radius kept clear around the camera on the wearer's head

# The fingertips stay in this box. Leave the arm's own base outside it.
workspace:
  x: [0.25, 0.7]
  y: [-0.4, 0.4]
  z: [0.0, 0.45]
table_height: 0.0
# Where the bottom of the object is held. It is held higher if something stands there.
present: [0.5, 0.0, 0.15]
