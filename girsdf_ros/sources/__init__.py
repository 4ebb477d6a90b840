"""The eye_tracker's work: frames and gaze from any source, paired by capture time."""
