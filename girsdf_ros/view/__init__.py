"""Shows the graph's results in a browser, on a topic and in a video."""
