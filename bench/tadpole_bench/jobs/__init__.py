"""Whole jobs, each beside the libraries that people use for it."""
