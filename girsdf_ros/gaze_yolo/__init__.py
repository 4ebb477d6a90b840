"""The objects in view, each with a viewing score and a grasp score."""
