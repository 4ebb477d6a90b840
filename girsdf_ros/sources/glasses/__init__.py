"""Live Pupil Invisible and Neon glasses, through Pupil Labs' own async client."""
