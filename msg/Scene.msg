# A frame and the gaze up to it. Windows overlap, so skipping a frame loses no gaze.

std_msgs/Header header
FrameInfo info
# bgr8 at the working size; empty for a recording without video.
sensor_msgs/Image image
GazeWindow gaze
# Only in some frames: a zoomed crop around the gaze, and its x0, y0, x1, y1 in the scene.
sensor_msgs/Image close_up
float64[4] close_up_box
# Where there is no image, the recording's own objects.
SceneObject[] objects
