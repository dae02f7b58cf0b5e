"""Many saved hosts, made from one inventory."""

import json
from typing import Any

Inventory = dict[str, Any]


def clone(inventory: Inventory, hostname: str) -> Inventory:
    """A node of the same kind, which differs in all that names one card, node or moment."""
    host: Inventory = json.loads(json.dumps(inventory))
    host |= {"hostname": hostname, "instance": hostname, "generation": len(hostname)}
    for gpu in host["gpus"]:
        for key in {"uuid", "serial_number"} & set(gpu):
            gpu[key] += hostname
        for key in {"gpu_id", "kfd_node", "hsa_node", "bdfid"} & set(gpu):
            gpu[key] += sum(hostname.encode())
    return host


def compact(host: Inventory) -> str:
    """The line that gpuinfo-cli query --json would print."""
    return json.dumps(host, separators=(",", ":"), ensure_ascii=False) + "\n"


def lines(*hosts: Inventory) -> str:
    return "".join(map(compact, hosts))
