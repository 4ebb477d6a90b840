# Recent gaze, moved to where it points in this frame.

std_msgs/Header header
FrameInfo info
GazeWindow gaze
# How many seconds of gaze the window holds.
float64 window_s

# Head motion: for each recent frame, oldest first, its age in seconds and the row-major 3x3
# homography from its full-size pixels to this frame's.
float64[] frame_age
float64[] to_present
