"""Downloads, builds and opens the neural networks, which run in ONNX Runtime."""
