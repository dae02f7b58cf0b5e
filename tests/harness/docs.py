"""The examples in the documentation, so that tests can run them."""

import re
from typing import Callable

from .process import SOURCE, Result

ESCAPES = {r"\-": "-", r"\(aq": "'", r"\(ha": "^", r"\e": "\\"}


def unescape(match: re.Match[str]) -> str:
    return ESCAPES[match[0]]


def man_examples(page: str) -> list[str]:
    """The .EX blocks of a man page, as a reader would copy them."""
    blocks = re.findall(r"^\.EX\n(.*?)^\.EE$", (SOURCE / "man" / page).read_text(), re.S | re.M)
    escape = "|".join(map(re.escape, ESCAPES))
    return [re.sub(escape, unescape, block) for block in blocks]


def example(page: str, words: str) -> str:
    """The one fenced block, in a page under docs/, that holds these words."""
    blocks = re.findall(r"^```\w+\n(.*?)^```", (SOURCE / "docs" / page).read_text(), re.M | re.S)
    (block,) = (str(block) for block in blocks if words in block)
    return block


def replay(session: str, shell: Callable[[str], Result]) -> None:
    """Run each command after a "$ " or "# " prompt, and expect the output shown under it."""
    steps = re.split(r"^[$#] ", session, flags=re.M)[1:]
    assert steps
    for step in steps:
        command, _, shown = step.partition("\n")
        assert shell(command).stdout == shown, command
