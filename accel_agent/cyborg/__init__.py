"""Taking over from Cyborg."""
