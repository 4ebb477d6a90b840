"""Recent gaze, carried into the present frame through head motion (GIRSDF Eq. 1)."""
