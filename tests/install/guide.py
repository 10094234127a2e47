"""The code blocks of docs/install.md."""

import re
from dataclasses import dataclass

from tests.support.processes import CHECKOUT


@dataclass(frozen=True)
class Block:
    section: str
    language: str
    place: str  # from its first line: a machine, or the file that it belongs in
    text: str


def blocks(guide=None):
    guide = guide or (CHECKOUT / "docs/install.md").read_text()
    for match in re.finditer(r"^##+ ([^\n]+)|^```(\w*)\n(.*?)^```$", guide, re.M | re.S):
        if match[1]:
            section = match[1]
        else:
            first, _, text = match[3].partition("\n")
            yield Block(section, match[2], first.removeprefix("# "), text)


def settings_for(file_name):
    [block] = (block for block in blocks() if block.place == file_name)
    return block.text
