# Recent gaze samples, oldest first.

# For each sample, the seconds from its capture to the frame's.
float64[] age
# x, y of each sample in full-size scene pixels; NaN where gaze is lost.
float64[] xy
float64 rate_hz
