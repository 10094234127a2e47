"""The conductor: remembers hosts and devices, and decides on bindings."""
