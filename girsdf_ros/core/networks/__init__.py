"""Fetching neural networks' weights, and running them in ONNX Runtime."""
