"""From a committed intention to a grasp. Every safety limit is in limits.py."""
