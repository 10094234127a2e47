"""What the sender of notifications needs from oslo.messaging."""

import pytest
from oslo_messaging import transport

from accel_agent.conductor.telemetry import outbox_sender
from accel_agent.config import loading
from accel_drivers import ConfigError


def test_an_oslo_messaging_that_would_hide_a_failure_to_send_is_refused(tmp_path, monkeypatch):
    file = tmp_path / "accel-agent.conf"
    file.write_text("[oslo_messaging_notifications]\ndriver = messagingv2\ntransport_url = fake:/")
    monkeypatch.delattr(transport.Transport, "_send_notification")
    with pytest.raises(ConfigError, match=r"oslo\.messaging \S+ has no _send_notification"):
        outbox_sender.start(loading.read_files([str(file)]), database=None)
