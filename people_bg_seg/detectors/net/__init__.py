"""The person network, on ONNX Runtime."""
