# An example for `girsdf record --protocol`. Only `objects` is required; the rest are the defaults.

# What is on the table, one of each. These become the labels. With the detector's own names (COCO's
# classes), `girsdf label` finds the boxes unaided.
objects: [cup, bottle, apple, banana, bowl]

repeats: 3      # grasp trials of each object, and as many view trials
none_trials: 6  # trials with no target, in all
trial_s: 4.0

# With a voice from `espeak-ng --voices`, the computer speaks the prompts. Otherwise you do.
# voice: en

words:
  grasp: "Look at the {object} as if to pick it up."
  view: "Just look at the {object}."
  none: "Look anywhere but at the objects."
  go: "Go"
  rest: "Rest"
