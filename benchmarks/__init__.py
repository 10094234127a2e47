"""Benchmarks against the real neighbours. docs/performance.md has the method and figures."""
