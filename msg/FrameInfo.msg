# The scene frame that a message belongs to; its capture time is in that message's header.

# Seconds on the source's own clock: for a recording, the `time` of `girsdf run`.
float64 source_time
# Changes whenever the source starts over; every node then resets its state.
uint32 epoch
# The frame is from a person wearing glasses now.
bool live

# The size and focal length of the full-size scene image.
uint32 width
uint32 height
float64 focal_px
