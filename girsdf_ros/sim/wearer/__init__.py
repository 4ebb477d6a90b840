"""A simulated wearer: where they look, and what the glasses report of it."""
