"""The GPU bundle's `run`. It needs only the standard library."""
