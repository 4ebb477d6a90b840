"""Scores over time become one intention (GIRSDF Eq. 8-14), and a held one a commit."""
