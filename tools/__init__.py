"""Commands for the project's developers. They are not installed."""
