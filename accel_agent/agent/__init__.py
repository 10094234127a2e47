"""The stateless agent that runs on each compute node."""
