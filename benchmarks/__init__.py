"""Measurements of speed. Run one as `python -m benchmarks.NAME`, or all as `python -m benchmarks`."""
