"""Send the outbox to the broker: in order, at least once, and by one conductor at a time."""

import threading
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

import oslo_messaging as messaging
import sqlalchemy as sa
from oslo_config import cfg
from oslo_messaging import opts as messaging_options
from oslo_messaging.transport import NotificationTransport
from sqlalchemy.orm import Session

from accel_agent.common import private_parts
from accel_agent.common.errors import Unavailable
from accel_agent.common.service import Condition, attempt
from accel_agent.db.database import Database
from accel_agent.db.models import now
from accel_agent.db.outbox import Message
from accel_agent.rpc import rabbit, tls
from accel_agent.rpc.transport import EXCHANGE
from accel_drivers import ConfigError

#: How long a conductor has a batch of messages to itself. If it dies or hangs while sending,
#: another conductor takes the batch after this time.
LEASE = timedelta(seconds=60)
#: Seconds until the next try, when the broker has failed or another conductor is sending.
RETRY_INTERVAL = 2.0
_BATCH = 100
_GROUP = "oslo_messaging_notifications"


class _Transport(NotificationTransport):  # type: ignore[misc]
    """A transport that keeps the error of a failed send, which oslo.messaging would only log."""

    def __init__(self, transport: Any, brokers: int) -> None:
        private_parts.require("oslo.messaging", transport, "_driver", "_send_notification")
        super().__init__(transport._driver)
        rabbit.use_existing_queues(self)
        self._brokers = brokers
        #: The message ID and timestamp to send. oslo.messaging would make new ones for each try,
        #: and a consumer could then not recognise a message that it gets twice.
        self.envelope: dict[str, str] = {}
        self.failure: Exception | None = None

    def _send_notification(
        self, target: Any, ctxt: Any, message: Any, version: Any, retry: Any = None
    ) -> None:
        # Each broker is tried once. By default oslo.messaging retries for ever, which would outlast
        # LEASE and let a second conductor send the same batch.
        try:
            super()._send_notification(
                target, ctxt, message | self.envelope, version, retry=self._brokers
            )
        except Exception as error:
            self.failure = error


class Sender:
    """Sends the outbox from its own thread, so that a dead broker delays no bind or report."""

    def __init__(self, database: Database, transport: _Transport, publisher: str) -> None:
        self._database, self._transport = database, transport
        self._notifier = messaging.Notifier(transport, publisher)
        self._condition = Condition("Sending notifications")
        self._woken = threading.Event()
        threading.Thread(target=self._run, daemon=True, name="notifications").start()

    def wake(self) -> None:
        self._woken.set()

    def _run(self) -> None:
        emptied = True
        while True:
            self._woken.wait(None if emptied else RETRY_INTERVAL)
            self._woken.clear()
            outcome = attempt(self._send_all)
            self._condition.update(outcome if isinstance(outcome, Exception) else None)
            emptied = outcome is True

    def _send_all(self) -> bool:
        """Send until the outbox is empty. Returns False if another conductor is sending it."""
        while batch := self._database.transact(_take):
            sent = 0
            try:
                for message in batch:
                    # Stop at half of the lease. The next conductor's clock may be ahead, and that
                    # conductor would then take over the batch early.
                    if message.taken_until and now() > message.taken_until - LEASE / 2:
                        break
                    self._send(message)
                    sent += 1
            finally:
                self._database.transact(partial(_finish, batch[:sent], batch[sent:]))
        return batch is not None

    def _send(self, message: Message) -> None:
        transport = self._transport
        # Ceilometer dates a sample by its timestamp, so send the time at which the change was made.
        time = message.created_at.isoformat(" ", "microseconds")
        transport.envelope = {"message_id": message.uuid, "timestamp": time}
        transport.failure = None
        self._notifier.info({}, message.event_type, message.payload)
        if transport.failure:
            raise Unavailable(
                f"notifications wait in the database for the broker of [{_GROUP}] transport_url: "
                f"{rabbit.explain(transport.failure)}"
            )


def _take(session: Session) -> Sequence[Message] | None:
    """Lease the oldest messages to this conductor. Returns None if another one is sending them."""
    query = sa.select(Message).order_by(Message.id).limit(_BATCH).with_for_update()
    batch, moment = session.scalars(query).all(), now()
    # A lease that ends more than twice LEASE from now is ignored, since it came from a clock that
    # has been corrected since.
    if any(each.taken_until and moment < each.taken_until < moment + 2 * LEASE for each in batch):
        return None
    for each in batch:
        each.taken_until = moment + LEASE
    return batch


def _finish(sent: Sequence[Message], unsent: Sequence[Message], session: Session) -> None:
    def among(messages: Sequence[Message]) -> sa.ColumnElement[bool]:
        # SQLite gives a deleted row's ID to the next row, so the ID alone is not enough.
        ids, uuids = [each.id for each in messages], [each.uuid for each in messages]
        return Message.id.in_(ids) & Message.uuid.in_(uuids)

    if sent:
        session.execute(sa.delete(Message).where(among(sent)))
    if unsent:
        still_ours = Message.taken_until == unsent[0].taken_until
        session.execute(
            sa.update(Message).where(among(unsent), still_ours).values(taken_until=None)
        )


def start(conf: cfg.ConfigOpts, database: Database) -> Sender | None:
    """Start the Sender, which connects to the broker only when it has a message to send.

    Returns None unless [oslo_messaging_notifications] names a driver.
    """
    conf.register_opts(dict(messaging_options.list_opts())[_GROUP], _GROUP)
    if not set(conf[_GROUP].driver) - {"noop"}:
        return None
    messaging.set_transport_defaults(control_exchange=EXCHANGE)
    try:
        url = messaging.TransportURL.parse(conf, conf[_GROUP].transport_url)
        transport = _Transport(messaging.get_notification_transport(conf, url), len(url.hosts))
        tls.require_verification(conf, url)
        return Sender(database, transport, f"accel-conductor:{conf.host}")
    except (messaging.MessagingException, cfg.Error, ValueError) as error:
        # The library's message would repeat the URL, password and all.
        raise ConfigError(
            f"[{_GROUP}] is not usable ({type(error).__name__}): check its driver and transport_url"
        ) from None
