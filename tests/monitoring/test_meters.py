"""The paths of Ceilometer's meters lead to values in what the conductor sends."""

import json
import re
from datetime import timedelta
from functools import reduce

import sqlalchemy as sa
import yaml
from oslo_messaging.notify import _impl_test as recorder

from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, now
from tests.support.api import GPU, REQUESTS, Api
from tests.support.cloud import Cloud
from tests.support.processes import CHECKOUT, wait_until

METERS = yaml.safe_load((CHECKOUT / "etc/ceilometer-meters.yaml").read_text())["metric"]
CONFIG = "[oslo_messaging_notifications]\ndriver = test\ntransport_url = fake:/\n"


def test_every_path_of_every_meter_has_a_value(placement, tmp_path):
    recorder.reset()
    with Cloud(placement, f"sqlite:///{tmp_path}/accel.db", tmp_path, CONFIG) as cloud:
        api = Api(cloud)
        node = cloud.add_node(config="[gpu]\nvgpu_types = 10de:1eb8=T4-4Q\n")
        node.tree.add_vgpu_parent(GPU.removeprefix("gpu_"))
        node.sync()
        instance, _ = api.boot(node, GPU)
        earlier = now() - timedelta(hours=2)
        cloud.execute(sa.update(Attachment).values(audited_at=earlier))
        cloud.execute(sa.update(Charge).values(began_at=earlier))
        cloud.conductor.sweep()
        api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}")
        wait_until(lambda: len(recorder.NOTIFICATIONS) == 3)
    sent = [message for _, message, *_ in recorder.NOTIFICATIONS]

    for meter in METERS:
        paths = re.findall(r'"\$\.(.*?)"', json.dumps(meter))
        assert len(paths) >= 8
        assert {"product", "vgpu_type"} <= meter["metadata"].keys()
        for pattern in meter["event_type"]:
            [message] = [each for each in sent if re.match(pattern, each["event_type"])]
            for path in paths:
                keys = [key.strip("'") for key in re.findall(r"'.*?'|\w+", path)]
                assert reduce(dict.get, keys, message), path
