"""Fill the cloud once, and measure on the way."""

from benchmarks import output
from benchmarks.large import answers, filling, pages, routine
from benchmarks.large.cloud import LargeCloud


def run(arguments):
    """A missed target is a result, and no error."""
    racks = -(-arguments.devices // filling.DEVICES_A_RACK)
    with LargeCloud() as large:
        large.start(arguments.database)
        large.make_hosts(racks)
        without = routine.measure(large)
        large.make_history(arguments.attachments)
        parts = [routine.render(large.cloud.database.engine, without, routine.measure(large))]
        answers.start_builds(large)
        parts += [answers.render(large, arguments.repeats)]
        if arguments.horizon:
            parts += [pages.render(large, arguments.repeats)]
        parts += [answers.scrape(large), answers.disable(large)]
        size = f"{racks * filling.DEVICES_A_RACK:,} devices, {arguments.attachments:,} ended uses"
        print(output.setting([large.version, size]), *parts, sep="\n", end="", flush=True)
    return 0
