"""Probes: the runs of a vendor's tool that cost too much for every scan, such as NVML's.

A driver calls `Machine.probe`, and does not know whether the tool runs then. In `accel discover` it
does. The agent instead gives the driver the tool's last answer, which the conductor keeps, and runs
the tool apart from the scan when the conductor says so.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from accel_drivers.names import printable
from accel_drivers.sysfs import Sysfs


@dataclass(frozen=True, kw_only=True)
class Probe:
    #: The tool's name for operators, such as "NVML".
    name: str
    #: The cards that the tool looks at, by address. The value is a text that changes whenever an
    #: earlier answer about that address stops applying, as when the card is of another model.
    cards: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Answer:
    name: str
    #: The cards that the tool was asked about, as in `Probe.cards`.
    cards: Mapping[str, str] = field(default_factory=dict)
    #: What it said of each card, by address. After an error, this is what it had said before.
    texts: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None
    #: The machine lacks the tool, so no card needs to wait for its answer.
    absent: bool = False
    #: The ticket of the directives under which the run began.
    ticket: int = field(default=0, compare=False)

    def about(self, cards: Mapping[str, str]) -> "Answer":
        """The part of the answer that still applies to these cards."""
        return self.without([at for at, mark in self.cards.items() if cards.get(at) != mark])

    def without(self, addresses: Collection[str]) -> "Answer":
        return replace(
            self,
            cards={at: mark for at, mark in self.cards.items() if at not in addresses},
            texts={at: text for at, text in self.texts.items() if at not in addresses},
        )

    def unless_older(self, tickets: Mapping[str, int]) -> "Answer":
        """Leave out each card whose entry in `tickets` is later than the start of the run."""
        return self.without([at for at, ticket in tickets.items() if ticket > self.ticket])


@dataclass(frozen=True)
class Question:
    probe: Probe
    #: Runs the tool, through `commands`. It returns a text for each card's address, or nothing if
    #: the machine lacks the tool. It raises NoAnswer if the tool fails.
    run: Callable[[], Mapping[str, str]]


#: Decides how the questions of a scan are answered.
Asker = Callable[[Question], Answer]


def ask_now(question: Question, last: Answer | None = None) -> Answer:
    """Run the tool. If it fails, its `last` words stand, so that a failure ends no withholding."""
    name, cards = question.probe.name, question.probe.cards
    try:
        texts = question.run()
    except Exception as error:  # The agent runs this outside a scan, which would contain it.
        texts = last.about(cards).texts if last else {}
        return Answer(name=name, cards=cards, texts=texts, error=printable(error))
    return Answer(name=name, cards=cards, texts=texts, absent=not texts)


def only_about(addresses: Collection[str]) -> Asker:
    """Run only the tools that look at one of these cards."""

    def ask(question: Question) -> Answer:
        if question.probe.cards.keys().isdisjoint(addresses):
            return Answer(name=question.probe.name)
        return ask_now(question)

    return ask


def boot_id(sysfs: Sysfs) -> str | None:
    return sysfs.text("proc/sys/kernel/random/boot_id")


class FromMemory:
    """An Asker that runs nothing. It notes the questions, and gives the earlier answers."""

    def __init__(self, sysfs: Sysfs, answers: Mapping[str, Answer]) -> None:
        self._sysfs = sysfs
        self._answers = answers
        self.questions: dict[str, Question] = {}

    def __call__(self, question: Question) -> Answer:
        # No answer outlives a reboot, which can change a card's modes, or the card itself.
        name, boot = question.probe.name, boot_id(self._sysfs)
        cards = {at: f"{mark} {boot}" for at, mark in question.probe.cards.items()}
        self.questions[name] = replace(question, probe=Probe(name=name, cards=cards))
        return self._answers.get(name, Answer(name=name)).about(cards)
