"""Real replies fit the published JSON Schema."""

import json

import jsonschema
import pytest

from harness.process import SOURCE
from harness.rpc import request
from sim.node import RUNTIME_CRASHES
from sim.standin import StandIn

CALLS = [
    ("query", {}),
    ("query", {"where": ["index>0"]}),
    ("query", {"fields": ["name", "isas.generic"]}),
    ("topology", {}),
    ("arch", {}),
    ("match", {"targets": ["gfx90a:xnack+", "gfx906"]}),
    ("pick", {"count": 1}),
    ("status", {}),
    ("health", {"expect": 9}),
    ("subscribe", {}),
    ("stats", {}),
]


@pytest.fixture(scope="module")
def validate():
    schema = json.loads((SOURCE / "proto/wire/gpuinfo.schema.json").read_text())
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)

    def validate(name, value):
        validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"}).validate(value)

    return validate


def validate_calls(validate, daemon, may_refuse=()):
    for method, params in CALLS:
        with daemon.connect() as client:
            client.send(request(method, **params))
            reply = client.receive()
        validate("response", reply)
        if "result" in reply or method not in may_refuse:
            validate(method, reply["result"])


@pytest.mark.parametrize("machine", ["mi210-x8", "mi300x-cpx", "mixed", "apu", "no-gpu"])
def test_machine(validate, served, machine, runtime):
    validate_calls(validate, served(machine, runtime))


def test_newer_runtime(validate, lab):
    node = lab.boot("mixed", standin=StandIn(minor_version=18, npu=True))
    validate_calls(validate, lab.start(node))


def test_failed_probe(validate, lab):
    daemon = lab.start("mi210", faults=[RUNTIME_CRASHES])
    validate_calls(validate, daemon, may_refuse=["arch", "match", "pick"])


def test_event(validate, lab):
    daemon = lab.start("mi210-x8")
    with daemon.connect() as client:
        client.call("subscribe")
        daemon.node.remove_card(0)
        validate("event", client.receive())


@pytest.mark.parametrize(
    "change", [{"index": "0"}, {"index": -1}, {"grid_max_size": 1}, {"isas": [{"generic": 0}]}]
)
def test_schema_rejects_wrong_types(validate, served, change):
    inventory = served("mi210").call("query")
    inventory["gpus"][0] |= change
    with pytest.raises(jsonschema.ValidationError):
        validate("query", inventory)
