"""The graphs of examples/graphs, beside ONNX Runtime and XLA."""
