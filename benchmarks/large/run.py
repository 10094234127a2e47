"""Fill the cloud once, and measure on the way."""

from benchmarks import output
from benchmarks.large import answers, commands, filling, pages, routine
from benchmarks.large.cloud import LargeCloud


def run(arguments):
    """A missed target is a result, and no error."""
    with LargeCloud() as large:
        large.start(arguments.database)
        for part in _measure(large, arguments):
            print(part, flush=True)
    return 0


def _measure(large, arguments):
    racks = -(-arguments.devices // filling.DEVICES_A_RACK)
    large.make_hosts(racks)
    without = routine.measure(large)
    large.make_history(arguments.attachments)
    yield routine.render(large.cloud.database.engine, without, routine.measure(large))
    answers.start_builds(large)
    yield answers.render(large, arguments.repeats)
    if arguments.horizon:
        yield pages.render(large, arguments.repeats)
    if arguments.commands:
        yield commands.render(large)
    yield answers.scrape(large)
    yield answers.disable(large)
    size = f"{racks * filling.DEVICES_A_RACK:,} devices, {arguments.attachments:,} ended uses"
    yield output.setting([large.version, size])
