# A frame and the gaze up to it. Windows overlap, so skipping a frame loses no gaze.

std_msgs/Header header
FrameInfo info
# bgr8 at the working size; empty for a recording without video.
sensor_msgs/Image image
GazeWindow gaze
# Where there is no image, the recording's own objects.
SceneObject[] objects
