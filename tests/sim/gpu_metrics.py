"""amdgpu's gpu_metrics file in each revision, with the field names of Linux's kgd_pp_interface.h.

The offsets are not written down here. They follow from the fields, as they do for a C compiler,
so that these tables are a check on the daemon's own offsets.
"""

from functools import cache
from typing import Mapping, NamedTuple

# A field without a value, or with None, is all ones. The fields of xcp_stats[N] are "N.NAME".
Values = Mapping[str, int | list[int] | list[int | None] | None]

TEMPERATURES = "temperature_edge temperature_hotspot temperature_mem _[3] _[3] _"
CLOCKS = "_[14] throttle_status:4 current_fan_speed"
V1_1 = f"{TEMPERATURES} energy_accumulator:8 system_clock_counter:8 {CLOCKS} _[2] _:4[2] _[4]"

LOAD = "temperature_hotspot temperature_mem _ curr_socket_power average_gfx_activity _"
ENERGY = "energy_accumulator:8 system_clock_counter:8"
RESIDENCIES = (
    "accumulation_counter:4 prochot_residency_acc:4 ppt_residency_acc:4 "
    "socket_thm_residency_acc:4 vr_thm_residency_acc:4 hbm_thm_residency_acc:4"
)
PCIE = "_:4 _[4] _:4[2] _:8[2] pcie_l0_to_recov_count_acc:8 pcie_replay_count_acc:8 _:8"
XGMI = "xgmi_read_data_acc:8[8] xgmi_write_data_acc:8[8]"
TAIL = "firmware_timestamp:8 _[21]"
V1_7 = (
    f"{LOAD} _:8 {ENERGY} {RESIDENCIES} {PCIE} _:4[2] {XGMI} xgmi_link_status[8] _[4] {TAIL} "
    "num_partition _[2]"
)

V2_1 = "_[14] system_clock_counter:8 _[34] throttle_status:4 _[4]"
V2_2 = f"{V2_1} indep_throttle_status:8"
APU_RESIDENCIES = " ".join(
    f"throttle_residency_{name}:4"
    for name in "prochot spl fppt sppt thm_core thm_gfx thm_soc".split()
)


def partitions(jpeg_rings: int, counters: int) -> str:
    record = f"gfx_busy_inst:4[8] _[{jpeg_rings + 4}] _:8[{8 * counters}]"
    return " ".join(f"{number}.{record}" for number in range(8)) + " _:4"


# Each field is NAME:BYTES[COUNT], of 2 bytes unless it says otherwise. Those named _ go unused.
STRUCTS = {
    "1.0": f"system_clock_counter:8 {TEMPERATURES} energy_accumulator:4 {CLOCKS} _",
    "1.1": V1_1,
    "1.2": f"{V1_1} firmware_timestamp:8",
    "1.3": f"{V1_1} firmware_timestamp:8 _[4] indep_throttle_status:8",
    "1.4": f"{LOAD} _[4] {ENERGY} throttle_status:4 {PCIE} {XGMI} {TAIL}",
    "1.5": f"{LOAD} _[36] {ENERGY} throttle_status:4 {PCIE} _:4[2] {XGMI} {TAIL}",
    "1.6": f"{LOAD} {ENERGY} {RESIDENCIES} {PCIE} _:4[2] {XGMI} {TAIL} num_partition _[2] "
    + partitions(32, 1),
    "1.7": f"{V1_7} {partitions(32, 2)}",
    "1.8": f"{V1_7} {partitions(40, 5)}",
    "1.9": f"{LOAD} {ENERGY} {RESIDENCIES.replace('counter:4', 'counter:8')} "
    f"pcie_l0_to_recov_count_acc:8 pcie_replay_count_acc:8 {XGMI} xgmi_link_status[8] "
    "firmware_timestamp:8 gfx_busy_inst:4[8]",
    "2.0": "system_clock_counter:8 _[48] throttle_status:4 _",
    "2.1": V2_1,
    "2.2": V2_2,
    "2.3": f"{V2_2} _[12]",
    "2.4": f"{V2_2} _[12] _[6]",
    "3.0": f"_[49] system_clock_counter:8 _[58] {APU_RESIDENCIES} _:4",
}

# The kernel's enum amdgpu_metrics_attr_id, by which revision 1.9 names its entries.
ATTRIBUTES = {
    "temperature_hotspot": 0,
    "temperature_mem": 1,
    "curr_socket_power": 3,
    "average_gfx_activity": 4,
    "energy_accumulator": 7,
    "system_clock_counter": 8,
    "accumulation_counter": 9,
    "prochot_residency_acc": 10,
    "ppt_residency_acc": 11,
    "socket_thm_residency_acc": 12,
    "vr_thm_residency_acc": 13,
    "hbm_thm_residency_acc": 14,
    "pcie_l0_to_recov_count_acc": 24,
    "pcie_replay_count_acc": 25,
    "xgmi_read_data_acc": 29,
    "xgmi_write_data_acc": 30,
    "xgmi_link_status": 31,
    "firmware_timestamp": 32,
    "gfx_busy_inst": 40,
}


class Field(NamedTuple):
    name: str
    width: int
    length: int

    def pack(self, values: Values) -> bytes:
        """A counter that is too large for its field wraps, as the real one does."""
        value = values.get(self.name)
        items = [*value] if isinstance(value, list) else [value]
        ones = (1 << 8 * self.width) - 1
        numbers = (ones if item is None else item & ones for item in items[: self.length])
        packed = b"".join(number.to_bytes(self.width, "little") for number in numbers)
        return packed.ljust(self.width * self.length, b"\xff")


@cache
def parse_fields(text: str) -> list[Field]:
    fields = []
    for word in text.split():
        word, _, length = word.rstrip("]").partition("[")
        name, _, width = word.partition(":")
        fields.append(Field(name, int(width or 2), int(length or 1)))
    return fields


def with_header(revision: str, body: bytes) -> bytes:
    return (4 + len(body)).to_bytes(2, "little") + bytes(map(int, revision.split("."))) + body


def self_describing(fields: list[Field], values: Values) -> bytes:
    entries = []
    for field in (field for field in fields if field.name != "_"):
        unsigned_type = 2 * (field.width.bit_length() - 1)
        tag = field.length | ATTRIBUTES[field.name] << 10 | unsigned_type << 20
        entries.append(tag.to_bytes(8, "little") + field.pack(values))
    return with_header("1.9", len(entries).to_bytes(4, "little") + b"".join(entries))


def table(revision: str, values: Values) -> bytes:
    """The file's bytes. Values for which the revision has no field are left out."""
    fields = parse_fields(STRUCTS[revision])
    if revision == "1.9":
        return self_describing(fields, values)
    body = b""
    for field in fields:
        body += b"\xff" * (-(4 + len(body)) % field.width) + field.pack(values)
    return with_header(revision, body + b"\xff" * (-(4 + len(body)) % 8))


def is_field(name: str) -> bool:
    return any(field.name == name for text in STRUCTS.values() for field in parse_fields(text))
