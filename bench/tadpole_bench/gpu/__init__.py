"""The GPU benchmark. It needs only NumPy and PyTorch."""
