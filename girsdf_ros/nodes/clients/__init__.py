"""Nodes that commands start beside a running graph, to record, watch or operate it."""
