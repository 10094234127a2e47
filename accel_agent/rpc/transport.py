"""Carry the calls of `interfaces` over oslo.messaging."""

import contextlib
import functools
import inspect
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import oslo_messaging as messaging
from oslo_config import cfg
from oslo_context import context
from oslo_log import log

from accel_agent.common import errors, private_parts, service
from accel_agent.common.deadlines import Bounded
from accel_agent.rpc import interfaces, objects, priority, rabbit
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.signing import Send, Signatures
from accel_drivers import ConfigError

LOG = log.getLogger(__name__)

EXCHANGE = "accel-agent"
REPORTS_TOPIC = "accel-reports"
OPERATIONS_TOPIC = "accel-conductor"
AGENT_TOPIC = "accel-agent"
#: The topic for testing the connection. Nothing listens to it, so the broker drops the messages.
_UNHEARD_TOPIC = "accel-probe"

#: How much longer than its own timeout a call may take, for connecting to the broker.
_CONNECT_TIME = 5
#: Extra seconds that the API waits beyond `bind_timeout`, so that the conductor can still answer
#: after an agent has used all of that time.
_CONDUCTOR_TIME = 45
#: The most seconds between an agent's tries to reconnect. A bind waits for its agent for
#: `agent_timeout`, whose default must be longer than this.
_LONGEST_RECONNECTION = 15
_ERRORS = {
    name: kind
    for name, kind in vars(errors).items()
    if isinstance(kind, type) and issubclass(kind, errors.AccelError)
}


class Broker:
    """The RPC clients and servers of one service.

    Creating a Broker opens no connection, and every call through it has a timeout.
    """

    def __init__(self, conf: cfg.ConfigOpts, *, for_api: bool = False) -> None:
        """With `for_api`, use [api] transport_url if it is set. Compute nodes need not know it."""
        self._conf = conf
        url = conf.api.transport_url if for_api else None
        option = f"[{'api' if url else 'DEFAULT'}] transport_url"
        try:
            address = messaging.TransportURL.parse(conf, url)
            rabbit.use_random_queue_names(address)
            self._transport = messaging.get_rpc_transport(conf, address)
            self._client = messaging.get_rpc_client(
                self._transport, messaging.Target(exchange=EXCHANGE), retry=1
            )
        except (messaging.MessagingException, cfg.Error, ValueError) as error:
            if problem := rabbit.wrong_option(error):
                raise ConfigError(problem) from None
            # The library's message would repeat the URL, password and all.
            raise ConfigError(
                f"{option} is not usable ({type(error).__name__}): "
                "it should look like rabbit://user:password@host:5672/vhost"
            ) from None
        if not url and conf.transport_url == "rabbit://":
            raise ConfigError(f"{option} is not set: give the broker's URL")
        rabbit.finish_options(conf, address)
        rabbit.declare_one_queue(self._transport, _queue_of)
        rabbit.wake_listeners_rarely()
        self._bounded = Bounded("the broker", most_stuck=4)
        #: Binds count their stuck calls apart, so that a few stuck `sync` calls fail no bind.
        self._bounded_binds = Bounded("the broker", most_stuck=4)
        self._reachable = False

    def spread_reconnections(self) -> None:
        """Randomise this agent's retries, so that not all agents reconnect in the same second."""
        longest = min(math.ceil(self._conf.agent.interval / 3), _LONGEST_RECONNECTION)
        rabbit.randomise_retries(self._conf, longest)

    def check(self) -> None:
        """Raise Unavailable unless the broker takes a message."""
        self._exchange("the broker", self._conf.rpc_response_timeout, self._probe)

    def close(self) -> None:
        with contextlib.suppress(errors.Unavailable):
            self._bounded.call(_CONNECT_TIME, self._transport.cleanup)

    def reports(self) -> interfaces.Reports:
        send = self._sender("the conductor", REPORTS_TOPIC, self._conf.rpc_response_timeout)
        return cast(interfaces.Reports, Caller(send, PROTOCOL))

    def operations(self, signatures: Signatures) -> interfaces.Operations:
        timeout = self._conf.rpc_response_timeout
        send = self._sender("the conductor", OPERATIONS_TOPIC, timeout, _CONDUCTOR_TIME)
        caller = Caller(functools.partial(signatures.send, send), PROTOCOL)
        return cast(interfaces.Operations, caller)

    def agent(self, host: str, protocol: str) -> interfaces.Agent:
        timeout = self._conf.conductor.agent_timeout
        send = self._sender(f"the agent on {host}", AGENT_TOPIC, timeout, 0, host, protocol)
        return cast(interfaces.Agent, Caller(send, protocol))

    def serve_reports(self, handler: interfaces.Reports) -> "Server":
        endpoint = Endpoint(interfaces.Reports, handler, patience=self._conf.rpc_response_timeout)
        return self._serve(REPORTS_TOPIC, endpoint, priority.THREADS)

    def serve_operations(self, handler: interfaces.Operations, signatures: Signatures) -> "Server":
        return self._serve(OPERATIONS_TOPIC, Endpoint(interfaces.Operations, handler, signatures))

    def serve_agent(self, handler: interfaces.Agent) -> "Server":
        return self._serve(AGENT_TOPIC, Endpoint(interfaces.Agent, handler))

    def _serve(self, topic: str, endpoint: "Endpoint", threads: int | None = None) -> "Server":
        target = messaging.Target(exchange=EXCHANGE, topic=topic, server=self._conf.host)
        server = messaging.get_rpc_server(self._transport, target, [endpoint])
        private_parts.require("oslo.messaging", server, "_executor_cls")
        # Use Python's own executor. oslo.messaging's starts a thread for every call until it has
        # its maximum, and each idle thread wakes every second.
        server._executor_cls = ThreadPoolExecutor
        return Server(server, topic, threads)

    def _sender(
        self,
        peer: str,
        topic: str,
        timeout: int,
        extra_time: int = 0,
        host: str | None = None,
        protocol: str = PROTOCOL,
    ) -> Send:
        def send(method: str, envelope: dict[str, Any], arguments: list[Any]) -> Any:
            slow = method in interfaces.SLOW_METHODS
            limit = self._conf.bind_timeout + extra_time if slow else timeout
            client = self._client.prepare(
                topic=topic,
                server=host,
                version=protocol,
                timeout=limit,
                call_monitor_timeout=min(timeout, limit) if slow else None,
                # Fail at once if a restarted broker has lost the queue, and not at the timeout.
                transport_options=messaging.TransportOptions(at_least_once=True),
            )
            call = functools.partial(client.call, envelope, method, arguments=arguments)
            # Nova does not retry a failed bind, so a bind waits longer for an agent to reconnect.
            patience = timeout if slow and host else _CONNECT_TIME
            retried = functools.partial(_retry_undeliverable, call, patience)
            return self._exchange(peer, limit + _CONNECT_TIME, retried, slow)

        return send

    def _exchange(
        self, peer: str, seconds: float, call: Callable[[], Any], slow: bool = False
    ) -> Any:
        def probe_and_call() -> Any:
            # Probe with a cast first, which fails if the broker is down. A call would wait for ever
            # while it tries to create its reply queue.
            if not self._reachable:
                self._probe()
                self._reachable = True
            return call()

        try:
            return (self._bounded_binds if slow else self._bounded).call(seconds, probe_and_call)
        except messaging.MessagingTimeout:
            raise errors.NoAnswer(f"{peer} did not answer in time") from None
        except messaging.MessageUndeliverable:
            raise errors.NotSent(f"{peer} is not connected to the broker") from None
        except errors.Unavailable as error:
            raise errors.NoAnswer(str(error)) from None
        except (messaging.RemoteError, messaging.RPCDispatcherError) as error:
            kind = getattr(error, "exc_type", type(error).__name__)
            raise errors.Unavailable(
                f"{peer} does not understand this call ({kind}): upgrade conductors first"
            ) from None
        except Exception as error:  # oslo.messaging lets its drivers' own errors through.
            LOG.debug("Cannot reach the broker", exc_info=True)
            self._reachable = False
            reason = rabbit.explain(error)
            unsent = errors.NotSent if reason == rabbit.UNREACHABLE else errors.BrokerRefusing
            raise unsent(reason) from error

    def _probe(self) -> None:
        self._client.prepare(topic=_UNHEARD_TOPIC).cast({}, "probe")


def _queue_of(target: Any) -> str:
    """The queue that a server reads. Each agent has its own, and all conductors share one."""
    return f"{AGENT_TOPIC}.{target.server}" if target.topic == AGENT_TOPIC else target.topic


def _retry_undeliverable(call: Callable[[], Any], seconds: int) -> Any:
    """Retry a call that found no queue, as when the peer is starting or reconnecting.

    Nobody has received such a call, so sending it again is safe.
    """
    for _ in range(seconds - 1):
        with contextlib.suppress(messaging.MessageUndeliverable):
            return call()
        time.sleep(1)
    return call()


class Caller:
    """Turns each method call into a message, and the reply into a result or an error."""

    def __init__(self, send: Send, protocol: str):
        self._send = send
        self._protocol = protocol

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            request = context.get_current()
            request_id = request and request.global_id
            envelope = {"protocol": self._protocol, "request_id": request_id, **priority.mark()}
            reply = self._send(method, envelope, objects.to_wire(arguments, self._protocol))
            if "error" in reply:
                kind = _ERRORS.get(reply["error"], errors.AccelError)
                raise kind(reply["message"], reply.get("error_code"), reply.get("devices", ()))
            return objects.from_wire(reply["result"])

        return call


class Endpoint:
    """Offers exactly the methods of an interface, and answers in the caller's version."""

    target = messaging.Target(version=PROTOCOL)

    def __init__(
        self,
        interface: type,
        handler: object,
        signatures: Signatures | None = None,
        patience: float | None = None,
    ) -> None:
        """With `signatures`, only signed calls are accepted.

        With `patience`, routine calls queue for up to that many seconds. Each method has its own
        queue, so that a backlog of calls that wait for Placement does not hold up `admit`.
        """
        for name, _ in inspect.getmembers(interface, inspect.isfunction):
            if not name.startswith("_"):
                method = getattr(handler, name)
                limit = None if patience is None else priority.RoutineLimit(patience)
                setattr(self, name, functools.partial(_answer, signatures, limit, name, method))


def _answer(
    signatures: Signatures | None,
    limit: priority.RoutineLimit | None,
    name: str,
    method: Callable[..., Any],
    envelope: dict[str, Any],
    arguments: list[Any],
) -> Any:
    context.RequestContext(request_id=envelope.get("request_id"))
    try:
        if not objects.is_served(envelope["protocol"]):
            raise errors.HostRefused(
                f"this agent speaks RPC {envelope['protocol']}, which is too old: upgrade it"
            )
        if signatures:
            signatures.verify(name, envelope, arguments)
        with priority.serving(envelope, limit):
            result = method(*objects.from_wire(arguments))
    except errors.AccelError as error:
        kind = next(cls for cls in type(error).__mro__ if cls in _ERRORS.values())
        # NoAnswer and NotSent describe a call that the handler made. Passed on as they are, they
        # would tell our caller that its own call was lost. The same goes for Refusing.
        if issubclass(kind, (errors.NoAnswer, errors.NotSent, errors.Refusing)):
            kind = errors.Unavailable
        reply = {"error": kind.__name__, "message": str(error), "error_code": error.error_code}
        return reply | ({"devices": error.devices} if error.devices else {})
    except Exception as error:
        LOG.exception("A call to %s failed", name)
        return {"error": "NoAnswer", "message": f"unexpected {type(error).__name__}: see the logs"}
    return {"result": objects.to_wire(result, envelope["protocol"])}


class Server:
    """An RPC server.

    It starts in a thread, because oslo.messaging's `start` blocks until the broker is up.
    """

    def __init__(self, server: Any, topic: str, threads: int | None) -> None:
        self._server = server
        self._threads = threads
        self._topic = topic
        self.listening = threading.Event()
        self._stopped = threading.Event()
        threading.Thread(target=self._start, daemon=True, name="rpc-start").start()

    def _start(self) -> None:
        starting = service.Condition(f"Listening on {self._topic}")
        while not self._stopped.is_set():
            if not (error := service.attempt(lambda: self._server.start(self._threads))):
                LOG.info("Serving RPC on the topic %s", self._topic)
                self.listening.set()
                if self._stopped.is_set():  # `stop` was called while we were connecting.
                    self._drain()
                return
            # An unreachable broker is not logged here, since the service's own calls log that.
            if (reason := rabbit.explain(error)) != rabbit.UNREACHABLE:
                starting.update(reason)
            self._stopped.wait(5)

    def stop(self, seconds: float) -> None:
        """Take no more calls, and give those in progress this long to finish."""
        self._stopped.set()
        if self.listening.is_set():
            thread = threading.Thread(target=self._drain, daemon=True, name="rpc-stop")
            thread.start()
            thread.join(seconds)

    def _drain(self) -> None:
        self._server.stop()
        self._server.wait()
