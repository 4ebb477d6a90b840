# The simulated arm. example.yaml explains the keys.
model: ../../resource/arms/sim.xml
base_frame: base_link
tool_frame: tool

joints:
  base_turn: {speed: 1.0, radius: 0.075}
  shoulder: {speed: 1.0, radius: 0.06}
  elbow: {speed: 1.0, radius: 0.06}
  forearm_turn: {speed: 1.5, radius: 0.038}
  wrist_bend: {speed: 1.5, radius: 0.038}
  wrist_turn: {speed: 1.5, radius: 0.018}

gripper:
  joint: finger
  open: 0.09
  closed: 0.0
  opening: 0.18
  speed: 0.2
  reach: 0.34
  closes_along: x
  finger: [0.008, 0.03, 0.12]
  palm: [0.2, 0.036, 0.03]

topics:
  trajectory: sim/joint_trajectory_controller/joint_trajectory
  gripper: sim/gripper_controller/joint_trajectory
  joint_states: sim/joint_states

limits:
  tool_speed: 0.25
  following_error: 0.012
  clearance: 0.004
  head_keep_out: 0.2

workspace:
  x: [0.2, 0.82]
  y: [-0.45, 0.45]
  z: [0.0, 0.7]
table_height: 0.0
present: [0.64, 0.0, 0.2]
