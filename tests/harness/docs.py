"""The examples in the documentation, so that tests can run them."""

import re

from .process import SOURCE

ESCAPES = {r"\-": "-", r"\(aq": "'", r"\e": "\\"}


def man_examples(page: str) -> list[str]:
    """The .EX blocks of a man page, as a reader would copy them."""
    blocks = re.findall(r"^\.EX\n(.*?)^\.EE$", (SOURCE / "man" / page).read_text(), re.S | re.M)
    escape = "|".join(map(re.escape, ESCAPES))
    return [re.sub(escape, lambda match: ESCAPES[match[0]], block) for block in blocks]


def console_examples(page: str) -> list[tuple[str, str]]:
    """Each command in a Markdown file's console blocks, with the output shown for it."""
    blocks = re.findall(r"^```console\n(.*?)^```$", (SOURCE / page).read_text(), re.S | re.M)
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)
