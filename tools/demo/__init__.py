"""Makes the bundled demo recording: a path-traced table and a simulated wearer."""
