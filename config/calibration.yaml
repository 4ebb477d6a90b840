# About a minute of looks for `girsdf calibrate`, to give to `girsdf record --protocol`.
# Name what is on your table. Small objects, spread over the table, show the offset best.
objects: [cup, bottle, apple, orange]
repeats: 2
none_trials: 0
trial_s: 4.0
