"""Decides when a commit becomes a grasp, and when the arm must stop."""
