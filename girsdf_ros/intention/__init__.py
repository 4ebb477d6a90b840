"""From frames and gaze to the wearer's intention. Start reading at pipeline.py."""
