"""Work beside the running graph: making data, fitting models and measuring."""
