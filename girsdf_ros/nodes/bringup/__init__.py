"""Starts the nodes' processes, and restarts those that die."""
