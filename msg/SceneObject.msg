int32 id
string label
# x0, y0, x1, y1 in full-size scene pixels.
float64[4] box

# The scores run from 0 to 1, and are 0 until gaze_yolo has scored the object.
# How likely it is that the wearer is looking at this object.
float32 view
# If they are, how likely it is that they want it grasped.
float32 grasp
# The newest gaze is on this object and on no other, and the detector still confirms the object.
bool held
