"""Settings for the broker: those that deployment tools write, and wrong ones."""

import contextlib
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from kombu.utils.functional import retry_over_time
from oslo_messaging._drivers import amqpdriver

from accel_agent.common.errors import Unavailable
from accel_agent.config import loading
from accel_agent.rpc import priority, transport
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.transport import Broker
from accel_drivers import ConfigError
from tests.install.cloud import make_certificate
from tests.support.processes import LOOPBACK, free_port, render_config, wait_until

QUORUM = {"rabbit_quorum_queue": True, "rabbit_transient_quorum_queue": True}
KOLLA = QUORUM | {"use_queue_manager": True, "hostname": "node", "processname": "agent"}
STREAMS = {"rabbit_stream_fanout": True, "rabbit_qos_prefetch_count": 1}


class Echo:
    def __getattr__(self, method):
        return lambda *arguments: arguments[0]


@pytest.fixture
def connect(tmp_path):
    with contextlib.ExitStack() as stack:

        def connect(url, defaults=None, **options):
            sections = {"DEFAULT": {"transport_url": url, "host": "node", **(defaults or {})}}
            file = tmp_path / "accel.conf"
            file.write_text(render_config(sections | {"oslo_messaging_rabbit": options}))
            return stack.enter_context(contextlib.closing(Broker(loading.read_files([str(file)]))))

        yield connect


@contextlib.contextmanager
def serving(broker, handler=None):
    server = broker.serve_reports(handler or Echo())
    try:
        yield server
    finally:
        server.stop(5)


@pytest.mark.parametrize("options", [KOLLA, KOLLA | STREAMS], ids=["queues", "streams"])
def test_kolla_ansibles_options_work_and_each_caller_gets_its_own_replies(
    connect, rabbitmq, transport_url, options
):
    callers = [connect(transport_url, **options).reports() for _ in range(2)]
    with serving(connect(transport_url, **options)) as server:
        assert server.listening.wait(60)
        assert [caller.confirm(n) for n, caller in enumerate(callers * 2)] == [0, 1, 2, 3]

    queues = rabbitmq.manage("GET", f"queues/{transport_url.rpartition('/')[2]}")
    replies = [queue["name"] for queue in queues if queue["name"].startswith("reply_")]
    # The install guide's permissions allow only such names.
    assert [len(bytes.fromhex(name.removeprefix("reply_"))) for name in replies] == [16, 16]


@pytest.mark.parametrize(
    ("defaults", "options", "problem"),
    [
        ({}, {"heartbeat_rate": "often"}, "heartbeat_rate"),
        ({"rpc_response_timeout": "1m"}, {}, "rpc_response_timeout"),
        ({}, {"rpc_conn_pool_size": 1, "conn_pool_min_size": 2}, "conn_pool_min_size"),
        ({}, {"ssl": True, "ssl_ca_file": "/nowhere/ca.pem"}, "ssl_ca_file.*No such file"),
        ({}, {"ssl": True, "ssl_ca_file": __file__}, "ssl_ca_file"),
        ({}, {"ssl": True, "ssl_cert_file": "/nowhere/own.pem"}, "ssl_cert_file.*No such file"),
    ],
)
def test_a_wrong_option_is_refused_at_the_start(connect, defaults, options, problem):
    with pytest.raises(ConfigError, match=problem):
        connect(f"rabbit://{LOOPBACK}:{free_port()}/", defaults, **options)


@pytest.mark.parametrize(
    ("change", "options", "problem"),
    [
        (("guest@", "hush@"), {}, "ACCESS_REFUSED.*transport_url"),
        (("/test", "/absent"), {}, "NOT_ALLOWED.*absent.*transport_url"),
        (("", ""), STREAMS, r"rabbit_transient_quorum_queue.*\[oslo_messaging_rabbit\]"),
        (("", ""), {"ssl": True}, "TLS.*transport_url"),
    ],
)
def test_what_only_a_connection_shows_is_not_called_an_outage(
    connect, transport_url, change, options, problem
):
    with pytest.raises(Unavailable, match=problem) as refusal:
        connect(transport_url.replace(*change), **options).check()
    assert "cannot be reached" not in str(refusal.value)
    assert "hush" not in str(refusal.value)


def test_a_server_says_that_its_queue_exists_as_another_kind(connect, transport_url, caplog):
    with serving(connect(transport_url)) as server:
        assert server.listening.wait(60)
    with serving(connect(transport_url, **QUORUM)):
        wait_until(lambda: "Listening on accel-reports failed" in caplog.text, 60)
    assert "PRECONDITION_FAILED" in caplog.text


def test_each_of_several_brokers_is_verified_by_its_own_name(connect, tmp_path):
    """The first is down. The second is a TLS server that notes whether the client went on."""
    certificate = make_certificate(tmp_path, "broker", "-addext", "subjectAltName=DNS:localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, tmp_path / "broker.key")
    greetings = []

    def serve(listener):
        while listener.fileno() >= 0:
            with (
                contextlib.suppress(OSError),
                context.wrap_socket(listener.accept()[0], server_side=True) as client,
            ):
                greetings.append(client.recv(4))

    def check(*hosts):
        options = {"ssl": True, "ssl_ca_file": certificate, "rabbit_retry_interval": 1}
        with pytest.raises(Unavailable) as refusal:
            connect(f"rabbit://{','.join(hosts)}/", **options).check()
        return str(refusal.value)

    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(0.2)
        port = listener.getsockname()[1]
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        assert "mismatch" in check(f"{LOOPBACK}:{port}")
        assert greetings == []
        check(f"{LOOPBACK}:{free_port()}", f"localhost:{port}")
        assert set(greetings) == {b"AMQP"}


def test_a_report_that_a_bind_waits_for_passes_a_backlog_of_routine_ones(connect, transport_url):
    node, conductor = connect(transport_url), connect(transport_url)
    released, running = threading.Event(), threading.Semaphore(0)

    class Reports(Echo):
        def confirm(self, outcome):
            running.release()
            return outcome == "for a bind" or released.wait(120)

    class Agent(Echo):
        def prepare(self, token):
            return node.reports().confirm("for a bind")

    with serving(conductor, Reports()) as server, ThreadPoolExecutor(300) as pool:
        agent = node.serve_agent(Agent())
        assert server.listening.wait(60)
        backlog = [pool.submit(node.reports().confirm, "routine") for _ in range(300)]
        try:
            wait_until(lambda: len(server._server._work_executor._threads) >= 300, 60, "a backlog")
            assert conductor.agent("node", PROTOCOL).prepare("token")
            assert not any(call.done() for call in backlog)
            assert running._value == priority.ROUTINE_CALLS + 1
        finally:
            released.set()
            agent.stop(5)
    assert all(call.result() for call in backlog)


def test_calls_that_come_one_by_one_do_not_fill_the_servers_pool(connect, transport_url):
    caller = connect(transport_url).reports()
    with serving(connect(transport_url)) as server:
        assert server.listening.wait(60)
        caller.confirm("first")
        before = set(threading.enumerate())
        assert [caller.confirm(number) for number in range(50)] == list(range(50))
        assert len(set(threading.enumerate()) - before) < 25


def test_a_server_that_is_stopped_while_it_connects_does_not_go_on_to_listen():
    connecting, connected, stopped = threading.Event(), threading.Event(), threading.Event()

    def start(threads):
        connecting.set()
        connected.wait(60)

    slow = SimpleNamespace(start=start, stop=stopped.set, wait=lambda: None)
    server = transport.Server(slow, "any", None)
    assert connecting.wait(60)
    server.stop(0)
    connected.set()
    assert stopped.wait(10)


def test_a_report_whose_sender_has_given_up_is_dropped(monkeypatch):
    monkeypatch.setattr(priority, "ROUTINE_CALLS", 0)
    with (
        pytest.raises(Unavailable, match="overloaded"),
        priority.serving({}, priority.RoutineLimit(0)),
    ):
        pass


def test_a_bind_waits_longer_than_other_calls_for_an_agent_to_reconnect(
    connect, transport_url, monkeypatch
):
    pauses = []
    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=pauses.append))
    agent = connect(transport_url).agent("absent", PROTOCOL)
    for call, seconds in ((agent.sync, 4), (agent.prepare, 19)):
        with pytest.raises(Unavailable, match="not connected"):
            call("")
        assert sum(pauses) == seconds
        pauses.clear()


def test_agents_reconnect_at_different_times_unless_told_when(connect, transport_url):
    def waits(**options):
        """Before the first attempt, and the longest between two in a long outage."""
        broker = connect(transport_url, **options)
        broker.spread_reconnections()
        chosen, pauses = broker._conf.oslo_messaging_rabbit, []
        with pytest.raises(ZeroDivisionError):
            retry_over_time(
                lambda: 1 / 0,
                ZeroDivisionError,
                errback=lambda _error, intervals, _tries: pauses.append(next(intervals)) or 0,
                max_retries=30,
                interval_start=chosen.rabbit_retry_interval,
                interval_step=chosen.rabbit_retry_backoff,
                interval_max=chosen.rabbit_interval_max,
            )
        return chosen.kombu_reconnect_delay, max(pauses)

    chosen = {waits() for _ in range(20)}
    assert len(chosen) == 20
    assert len({longest for _, longest in chosen}) > 1
    assert all(3 < longest <= 15 for _, longest in chosen)
    # A bind waits this long for its agent.
    assert max(map(sum, chosen)) < connect(transport_url)._conf.conductor.agent_timeout - 1
    assert waits(kombu_reconnect_delay=0.5, rabbit_retry_interval=30) == (0.5, 30)


def test_a_conductor_or_the_api_keeps_trying_to_reconnect_at_the_same_pace(connect):
    chosen = connect(f"rabbit://{LOOPBACK}:{free_port()}/")._conf.oslo_messaging_rabbit
    assert (chosen.rabbit_retry_interval, chosen.rabbit_retry_backoff) == (1, 0)


def test_stuck_calls_of_other_kinds_fail_no_bind(connect):
    broker, released = connect(f"rabbit://{LOOPBACK}:{free_port()}/"), threading.Event()
    broker._reachable = True
    try:
        for _ in range(4):
            with pytest.raises(Unavailable):
                broker._exchange("an agent", 0, released.wait)
        assert broker._exchange("an agent", 60, lambda: "bound", slow=True) == "bound"
    finally:
        released.set()


def test_each_server_has_one_queue(connect, rabbitmq, transport_url):
    agent = connect(transport_url).serve_agent(Echo())
    with serving(connect(transport_url)) as conductor:
        assert agent.listening.wait(60) and conductor.listening.wait(60)
        queues = rabbitmq.manage("GET", f"queues/{transport_url.rpartition('/')[2]}")
        agent.stop(5)
    assert {queue["name"] for queue in queues} == {"accel-reports", "accel-agent.node"}


def test_an_oslo_messaging_without_a_part_that_we_use_is_refused(connect, monkeypatch):
    url = f"rabbit://{LOOPBACK}:{free_port()}/"
    monkeypatch.setattr(transport.messaging, "get_rpc_server", lambda *_: SimpleNamespace())
    with pytest.raises(ConfigError, match=r"oslo\.messaging .* has no _executor_cls"):
        connect(url).serve_reports(Echo())
    monkeypatch.delattr(amqpdriver.AMQPDriverBase, "_get_connection")
    with pytest.raises(ConfigError, match=r"has no _get_connection.*install oslo\.messaging"):
        connect(url)
