"""Tells reading an object's label from wanting to grasp it."""
