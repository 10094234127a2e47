"""Keep text from devices, users and neighbours harmless in logs and on terminals."""

from accel_drivers.names import counted, printable

__all__ = ["counted", "printable"]
