"""oslo.messaging's options for RabbitMQ, and its errors in an operator's words."""

import contextlib
import random
import re
import ssl
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import amqp
from kombu.exceptions import KombuError
from oslo_config import cfg
from oslo_messaging import MessagingException, Target, TransportURL
from oslo_messaging._drivers import amqpdriver, base, common, impl_rabbit

from accel_agent.common import private_parts
from accel_agent.rpc import tls
from accel_drivers import ConfigError
from accel_drivers.names import printable

UNREACHABLE = "the broker cannot be reached"

_GROUP = "oslo_messaging_rabbit"
_METRICS_GROUP = "oslo_messaging_metrics"
_CHECK = f"Check transport_url and [{_GROUP}]"
_REFUSALS = (amqp.AccessRefused, amqp.NotAllowed, amqp.PreconditionFailed)
_OUTAGES = (OSError, amqp.AMQPError, KombuError, MessagingException)


def use_random_queue_names(url: TransportURL) -> None:
    """Turn `use_queue_manager` off, even if the configuration sets it, as kolla-ansible's does.

    The queue manager numbers reply queues from 1 in each process group. `accel-agent --once` would
    then share a queue with the running agent, and take its replies.
    """
    url.query["use_queue_manager"] = "false"


def finish_options(conf: cfg.ConfigOpts, url: TransportURL) -> None:
    """Register and check the broker's remaining options.

    Call this after the transport and a client are made, and before the first connection.
    """
    if _GROUP in conf:
        # By default the pause between tries to reconnect grows to 30 s. A conductor or the API
        # could then be absent, and binds would fail, for that long after the broker is back.
        conf.set_default("rabbit_retry_backoff", 0, _GROUP)
    if _METRICS_GROUP not in conf:
        # Up to 18.2, oslo.messaging registers its metrics options only on the global CONF.
        from oslo_messaging._metrics.client import oslo_messaging_metrics

        conf.register_opts(oslo_messaging_metrics, _METRICS_GROUP)
    try:
        # Read every value now. oslo.config converts a value at its first use, so a bad one would
        # otherwise fail in the middle of a call.
        dict(conf), dict(conf[_METRICS_GROUP])
        tls.require_verification(conf, url)
    except cfg.Error as error:
        raise ConfigError(wrong_option(error) or str(error)) from None


def randomise_retries(conf: cfg.ConfigOpts, longest: int) -> None:
    """Randomise an agent's reconnection delays, unless they are configured.

    An agent never gets the shortest delays, because the conductors must reconnect first.
    """
    if _GROUP in conf:
        conf.set_default("kombu_reconnect_delay", random.uniform(1, 2), _GROUP)
        conf.set_default("rabbit_retry_interval", random.randint(1 + longest // 4, longest), _GROUP)


def wake_listeners_rarely() -> None:
    """Let a listener sleep for a second after a message, unless another message comes.

    oslo.messaging wakes it after 1 ms, 2 ms, 4 ms and so on, a dozen times, to send the
    acknowledgements that other threads have queued. RPC queues none: it acknowledges on receipt.
    """
    private_parts.require("oslo.messaging", amqpdriver, "ACK_REQUEUE_EVERY_SECONDS_MIN")
    amqpdriver.ACK_REQUEUE_EVERY_SECONDS_MIN = 1.0


def declare_one_queue(transport: Any, name_of: Callable[[Target], str]) -> None:
    """Make each RPC server declare only the one queue that we send to.

    oslo.messaging declares three: the topic's, the server's own, and one for fanout. In a large
    cloud, a restarted broker would spend minutes on creating the unused ones.
    """
    require = partial(private_parts.require, "oslo.messaging")
    require(transport, "_driver")
    require(amqpdriver, "AMQPDriverBase", "RpcAMQPListener")
    require(amqpdriver.AMQPDriverBase, "listen", "_get_connection")
    require(impl_rabbit.Connection, "declare_topic_consumer")
    require(base, "PollStyleListenerAdapter")
    require(common, "PURPOSE_LISTEN")
    driver = transport._driver

    def listen(target: Target, batch_size: int, batch_timeout: float | None) -> Any:
        connection = driver._get_connection(common.PURPOSE_LISTEN)
        listener = amqpdriver.RpcAMQPListener(driver, connection)
        connection.declare_topic_consumer(target.exchange, name_of(target), listener)
        return base.PollStyleListenerAdapter(listener, batch_size, batch_timeout)

    if isinstance(driver, amqpdriver.AMQPDriverBase):
        driver.listen = listen


def use_existing_queues(transport: Any) -> None:
    """Send notifications to their exchange and queue as those are, if they exist already.

    oslo.messaging declares both with our own options, and the broker refuses if they differ. All
    services share `notifications.info`, and kolla-ansible's make it a quorum queue.
    """
    require = partial(private_parts.require, "oslo.messaging")
    require(amqpdriver.AMQPDriverBase, "_get_connection")
    require(impl_rabbit.Connection, "_publish_and_creates_default_queue")
    driver = transport._driver

    def get_connection(*arguments: Any, **options: Any) -> Any:
        lease = type(driver)._get_connection(driver, *arguments, **options)
        require(lease.connection, "_declared_queues", "_declared_exchanges")
        lease.connection._publish_and_creates_default_queue = partial(_notify, lease.connection)
        return lease

    if isinstance(driver, impl_rabbit.RabbitDriver):
        driver._get_connection = get_connection


def _notify(
    connection: Any, exchange: Any, message: Any, routing_key: str, *rest: Any, **options: Any
) -> None:
    """Declare only what is absent, and then publish. The queue's name is the routing key."""

    def exists(declare: Callable[[Any], object]) -> bool:
        # The broker closes the channel on which it was asked for something that it lacks.
        with contextlib.suppress(amqp.NotFound), connection.connection.channel() as channel:
            declare(channel)
            return True
        return False

    if (exchange.name, routing_key) not in connection._declared_queues:
        exchange.passive = exists(lambda channel: exchange(channel).declare(passive=True))
        if exists(lambda channel: channel.queue_declare(routing_key, passive=True)):
            exchange(connection.channel).declare()
            connection.channel.queue_bind(routing_key, exchange.name, routing_key)
            connection._declared_queues.add((exchange.name, routing_key))
    impl_rabbit.Connection._publish_and_creates_default_queue(
        connection, exchange, message, routing_key, *rest, **options
    )
    connection._declared_exchanges.add(exchange.name)


def wrong_option(error: BaseException) -> str | None:
    """What to tell the operator, if the library found fault with an option."""
    for cause in _chain(error):
        if isinstance(cause, cfg.ConfigFileValueError):
            # Drop the file and line, which refer to our cleaned copy of the configuration.
            problem = re.sub(" from .* is not valid:", " is not valid:", str(cause))
        elif type(cause) is RuntimeError and re.search(r"rabbit_|conn_pool_|SSL", str(cause)):
            problem = str(cause)
        else:
            continue
        return f"the broker's options are wrong: {printable(problem, 300).rstrip('.')}. {_CHECK}"
    return None


def explain(error: BaseException) -> str:
    """Why a connection or a message failed, in words that stay the same from try to try.

    A service logs an error only when its words change, so an outage is logged once.
    """
    for cause in _chain(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the broker's certificate was refused ({cause.verify_message}). Check the name "
                f"in transport_url, and give a private authority in [{_GROUP}] ssl_ca_file"
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return f"TLS with the broker failed ({cause.reason}). {_CHECK}"
        if isinstance(cause, _REFUSALS):
            return f"the broker refused: {printable(cause.reply_text, 300).rstrip('.')}. {_CHECK}"
    if problem := wrong_option(error):  # The driver checks some only as it connects.
        return problem
    if any(isinstance(cause, _OUTAGES) for cause in _chain(error)):
        return UNREACHABLE
    return f"the broker cannot be used: {printable(repr(error), 300)}. {_CHECK}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
