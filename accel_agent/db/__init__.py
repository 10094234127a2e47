"""Models and queries."""
