"""Find the accelerators in a Linux machine."""
