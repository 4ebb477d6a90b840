"""`girsdf train`. The only part of girsdf that imports PyTorch."""
