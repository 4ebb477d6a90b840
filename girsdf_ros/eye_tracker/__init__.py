"""Where scene frames and gaze come from, and their pairing by capture time."""
