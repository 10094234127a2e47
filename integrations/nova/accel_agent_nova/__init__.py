"""Optional extensions that run inside Nova's services. They import nothing of accel-agent."""

__version__ = "3.0.0"

#: The flavor's key for a device profile that Nova's conductor binds.
NOVA_PROFILE = "accel:device_profile"
#: The flavor's key for a device profile that our compute driver binds. Such a flavor also asks
#: for the profile's resources itself.
DRIVER_PROFILE = "accel_agent:profile"
