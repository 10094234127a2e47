"""Which providers a profile's groups suit, and what is added when a profile is read."""

from dataclasses import replace

import pytest

from accel_agent.common import names
from accel_agent.units import matching
from accel_agent.units.matching import Cause, Features
from tests.units import model

FABRIC = Features.of([replace(card, traits=(names.FABRIC,)) for card in model.fabric()])
#: A board that has lost its largest set.
BROKEN = replace(FABRIC, sizes=FABRIC.sizes - {8})
SIZES = Features.of(model.shaped(model.EXCLUSIVE))
CARD = Features.of([model.card("0", grouped=False, link=None, traits=("CUSTOM_A",))])

TURN = {f"resources:{names.TURN}": "1"}
ON, OFF = ({f"trait:{names.FABRIC}": need} for need in ("required", "forbidden"))
UNSPLIT = {f"trait:{names.BESIDE_FABRIC}": "forbidden"}
NOWHERE = {f"trait:{names.MANAGED}": "forbidden"}
HALF = {"resources:CUSTOM_HALF": "1"}


def gpus(count=1):
    return {"resources:PGPU": str(count)}


@pytest.mark.parametrize(
    ("group", "provider", "count", "cause"),
    [
        (gpus(), CARD, 1, None),
        (gpus(), SIZES, 1, Cause.CLASS),
        (gpus() | ON, CARD, 1, Cause.TRAIT),
        (gpus() | OFF, FABRIC, 1, Cause.TRAIT),
        (gpus() | TURN, CARD, 1, Cause.TURNS),
        (HALF, SIZES, 1, None),
        (HALF | TURN, SIZES, 1, None),
        (gpus(2), CARD, 2, Cause.AMOUNT),
        (gpus(), FABRIC, 3, Cause.AMOUNT),
        (gpus(), FABRIC, 4, None),
    ],
)
def test_the_cause_of_a_refusal(group, provider, count, cause):
    refusal = matching.refusal(group, provider, count)
    assert (refusal and refusal.cause) == cause


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        ([HALF], [HALF | TURN]),
        ([HALF | {"trait:CUSTOM_A": "required"}], None),
        *(([gpus(n)], [gpus(n) | OFF]) for n in (3, 6)),
        *(([gpus(n)], None) for n in (1, 4, 8, 16)),
        ([gpus()] * 2, None),
        ([gpus()] * 3, [gpus() | OFF] * 3),
        ([gpus()] * 4, [gpus() | UNSPLIT] * 4),
        ([gpus()] * 9, [gpus() | UNSPLIT] * 9),
        ([gpus(4)] * 2, None),
        ([gpus(2) | ON, gpus()], [gpus(2) | ON, gpus() | OFF]),
        ([gpus(3) | ON], [gpus(3) | ON | NOWHERE]),
    ],
)
def test_what_a_read_adds_is_added_once(stored, read):
    pools, read = [FABRIC, BROKEN, SIZES], read or stored
    assert matching.as_read(stored, pools) == matching.as_read(read, pools) == read
    assert matching.as_read(stored, []) == stored
