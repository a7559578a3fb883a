"""The ONNX importer. `convert.py` is its way in, and `command.py` alone loads without the onnx package."""
