# Recent gaze samples, oldest first.

# Seconds before the frame that they come with.
float64[] age
# x, y of each sample in full-size scene pixels; NaN where gaze is lost.
float64[] xy
float64 rate_hz
