"""Stop at the start if a library has lost an undocumented part that we override or call.

Overriding a name that the library no longer uses would silently switch a guard off.
"""

from importlib import metadata

from accel_drivers import ConfigError

#: The newest release of each library that is known to have the parts that we use.
_KNOWN_GOOD = {"waitress": "3.0.2", "oslo.messaging": "18.4.0", "kombu": "5.7.0"}


def require(library: str, owner: object, *names: str) -> None:
    if missing := [name for name in names if not hasattr(owner, name)]:
        raise ConfigError(
            f"{library} {metadata.version(library)} has no {', '.join(missing)} in "
            f"{getattr(owner, '__name__', type(owner).__name__)}, which accel-agent relies on: "
            f"install {library} {_KNOWN_GOOD[library]}, or a newer accel-agent"
        )
