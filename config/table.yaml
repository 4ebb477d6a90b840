# Where the tags lie and how large things are, in metres, in the arm's base frame (z up).
# For your own table, put what differs in a file and set locator.layout to it. See docs/reference/table.md.

frame: base_link
table_z: 0.0  # height of the table top
tag_size: 0.09  # side of the black square

# The centre of each tag, by its id. With yaw_deg 0, a card's x and y marks point as the arm's do.
# Your own `tags` replace all of these. The wearer's eyes are at about x = 1.0, y = 0.
tags:
  0: {x: 0.78, y: 0.0, yaw_deg: 0}
  1: {x: 0.55, y: -0.31, yaw_deg: 0}
  2: {x: 0.55, y: 0.31, yaw_deg: 0}
  3: {x: 0.30, y: -0.40, yaw_deg: 0}
  4: {x: 0.30, y: 0.40, yaw_deg: 0}

# A typical length, width and height for each label. Your own `objects` are added to these.
# `spread` is the fraction by which one may be larger or smaller (default 0.35). An object that
# seems to differ by more is not taken to stand on the table.
objects:
  apple: {shape: ball, size: [0.09, 0.09, 0.085]}
  banana: {shape: crescent, size: [0.19, 0.07, 0.035]}
  book:
    - {shape: block, size: [0.22, 0.15, 0.025]}
    - {shape: block, size: [0.16, 0.1, 0.015]}
  bottle: {shape: bottle, size: [0.07, 0.07, 0.25]}
  bowl: {shape: bowl, size: [0.16, 0.16, 0.07]}
  box: {shape: block, size: [0.11, 0.06, 0.14]}
  can: {shape: cylinder, size: [0.066, 0.066, 0.12]}
  cell phone: {shape: block, size: [0.15, 0.075, 0.01]}
  cup:
    - {shape: mug, size: [0.12, 0.085, 0.1]}
    - {shape: cylinder, size: [0.072, 0.072, 0.12]}
  goblet: {shape: cylinder, size: [0.08, 0.08, 0.18]}
  mouse: {shape: ball, size: [0.11, 0.06, 0.04]}
  orange: {shape: ball, size: [0.085, 0.085, 0.083]}
  phone: {shape: block, size: [0.15, 0.075, 0.01]}
  remote: {shape: block, size: [0.18, 0.05, 0.02]}
  scissors: {shape: block, size: [0.19, 0.08, 0.015]}
  sports ball:
    - {shape: ball, size: [0.065, 0.065, 0.065]}
    - {shape: ball, size: [0.095, 0.095, 0.095]}
  wine glass: {shape: cylinder, size: [0.08, 0.08, 0.18]}
