"""The attention image (GIRSDF Eq. 2-3)."""
