"""Prove that a call comes from the API, and not from a compute node on the same broker.

Each call has a nonce, a random value that can be spent once in the database. A conductor spends it
before carrying the call out, so a second delivery does nothing. The API spends it when it stops
waiting, so a call that is still in a queue does nothing either. Neither rule compares clocks.
"""

import hmac
import json
import secrets
import time
from collections.abc import Callable
from typing import Any

from oslo_context import context
from oslo_log import log

from accel_agent.common.errors import AccelError, Unavailable

LOG = log.getLogger(__name__)

#: Takes the method, the envelope and the arguments, and gives the reply.
Send = Callable[[str, dict[str, Any], list[Any]], Any]
#: Spends a nonce, and remembers it until the given time. Returns False if it was already spent.
Spend = Callable[[str, float], bool]

#: The most seconds by which a call's date may differ from the conductor's time. This allows for
#: clocks that differ, and for a wait in the queue.
MAX_AGE = 300
#: How long a spent nonce is remembered. It must outlast MAX_AGE on every conductor, although the
#: conductor that deletes it may be MAX_AGE ahead of the API's clock, and another as far behind.
_NONCE_LIFE = 3 * MAX_AGE
_SIGNED = ("signed_at", "user", "nonce")
_BAD_SIGNATURE = "bad_signature"


class Signatures:
    """Signs and verifies calls, with a key that is kept in the database.

    The key is read at first use, and again after a signature fails, as when the database is new.
    """

    def __init__(
        self, read_key: Callable[[], str], spend: Spend, clock: Callable[[], float] = time.time
    ) -> None:
        self._read_key = read_key
        self._spend = spend
        self._clock = clock
        self._key: str | None = None

    def send(self, send: Send, method: str, envelope: dict[str, Any], arguments: list[Any]) -> Any:
        request = context.get_current()
        user = request and (request.user_name or request.user_id)

        def signed_with(key: str) -> Any:
            stamp = {"signed_at": int(self._clock()), "user": user, "nonce": secrets.token_hex(16)}
            signature = _signature(key, method, stamp, arguments)
            try:
                return send(method, envelope | stamp | {"signature": signature}, arguments)
            except Unavailable as error:
                if self._withdraw(method, stamp):
                    raise type(error)(
                        f"{error}; no conductor took the call, and none will"
                    ) from error
                raise

        key = self._key or self._reread()
        reply = signed_with(key)
        if reply.get("error_code") == _BAD_SIGNATURE and (newer := self._reread()) != key:
            return signed_with(newer)
        return reply

    def verify(self, method: str, envelope: dict[str, Any], arguments: list[Any]) -> None:
        given = ascii(envelope.get("signature"))  # compare_digest takes only ASCII text.

        def is_from(key: str) -> bool:
            return hmac.compare_digest(given, ascii(_signature(key, method, envelope, arguments)))

        if not ((self._key and is_from(self._key)) or is_from(self._reread())):
            problem = (
                "it is not signed with the database's key. Give the API and the conductor the same "
                "[database] and the same release"
            )
            raise _refusal(method, problem, _BAD_SIGNATURE)
        age = self._clock() - envelope["signed_at"]
        if abs(age) > MAX_AGE:
            raise _refusal(
                method,
                f"it is dated {abs(age):.0f} s {'ago' if age > 0 else 'ahead'}, and the limit is "
                f"{MAX_AGE} s. Check that the API's and the conductor's clocks agree",
            )
        if not self._spend_nonce(envelope):
            raise _refusal(method, "it was delivered before, or the API has given it up")
        if request := context.get_current():
            request.user_name = envelope.get("user")

    def _withdraw(self, method: str, stamp: dict[str, Any]) -> bool:
        """Cancel a call that got no answer. Returns False if a conductor may carry it out."""
        try:
            return self._spend_nonce(stamp)
        except AccelError as error:
            LOG.warning("A call of %s that was given up may yet be carried out: %s", method, error)
            return False

    def _spend_nonce(self, stamp: dict[str, Any]) -> bool:
        return self._spend(stamp["nonce"], stamp["signed_at"] + _NONCE_LIFE)

    def _reread(self) -> str:
        self._key = key = self._read_key()
        return key


def _signature(key: str, method: str, envelope: dict[str, Any], arguments: list[Any]) -> str:
    call = json.dumps([method, *map(envelope.get, _SIGNED), arguments], sort_keys=True)
    return hmac.new(key.encode(), call.encode(), "sha256").hexdigest()


def _refusal(method: str, problem: str, error_code: str | None = None) -> Unavailable:
    message = f"the conductor refused a call of {method} in the API's name: {problem}"
    LOG.warning("%s", message)
    return Unavailable(message, error_code)
