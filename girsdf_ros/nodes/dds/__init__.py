"""DDS set-up: what other machines may receive, and one graph to a namespace."""
