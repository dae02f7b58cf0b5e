"""rocminfo's output as data: the oracle for what the runtime says."""

import re
from typing import Any

from .process import run

Section = dict[str, Any]


def parse(text: str) -> tuple[Section, list[Section]]:
    """The system and its agents. Each maps a label to its text, or a heading to a Section."""
    system: Section = {}
    agents: list[Section] = []
    open_sections = [(-1, system)]
    for line in text.splitlines():
        if re.match(r"Agent \d+", line):
            agents.append({})
            open_sections = [(-1, agents[-1])]
        elif match := re.match(r"( *)([xyz](?= )|(?!HSA )\w[^:]*):? *(.*)", line.rstrip()):
            indent, label, value = len(match[1]), match[2].strip(), match[3]
            while open_sections[-1][0] >= indent:
                open_sections.pop()
            section = open_sections[-1][1]
            label += " (again)" if label in section else ""
            section[label] = value or {}
            if not value:
                open_sections.append((indent, section[label]))
    return system, agents


def rocminfo(env: dict[str, str]) -> tuple[Section, list[Section]]:
    return parse(run("rocminfo", env=env).stdout)


def gpu_agents(env: dict[str, str]) -> list[Section]:
    """The GPUs that a program with this environment gets; none if hsa_init fails."""
    _, agents = parse(run("rocminfo", env=env, status=None).stdout)
    return [agent for agent in agents if agent["Device Type"] == "GPU"]
