"""Shows what the graph thinks: in a browser, on a topic and in a video."""
