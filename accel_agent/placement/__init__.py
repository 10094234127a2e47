"""The Placement client, and the pure plan of what it should hold."""
