"""The agent, conductor and API of accel-agent."""

import warnings

__version__ = "3.0.0"

# Older oslo libraries import eventlet, which we never run, and it imports dnspython.
warnings.filterwarnings("ignore", message=r"\s*Eventlet is deprecated")
warnings.filterwarnings("ignore", module=r"dns\.")
