"""Real neighbours and fault injection for the tests and benchmarks. Nothing here needs pytest."""
