"""Serves the Grasp action on an arm with joint trajectory controllers."""
