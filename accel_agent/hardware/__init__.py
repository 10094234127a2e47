"""The agent's opt-in work on devices: programming, mdevs, USB attachment and cleaning."""
