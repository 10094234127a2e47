"""Find settings that would silently do nothing, or not what was meant."""
