/* A small node with one of everything, and the checks that several targets make of replies. */
#pragma once

#include "proto/method/method.h"
#include "proto/util/json.h"

#include <assert.h>
#include <errno.h>

#define JSON_TEXT(...) #__VA_ARGS__

/* clang-format off */
static const char node_json[] = JSON_TEXT({
	"schema": 1, "instance": "0123456789abcdef", "generation": 1, "hostname": "fuzz",
	"runtime": { "description": "HSA Runtime 1.1", "rocm_release": "6.3",
		     "code_object_versions": [2, 3, 4, 5], "generic_targets": true, "spirv": false,
		     "processors": ["gfx90a", "gfx942", "gfx1030", "gfx1032"] },
	"problems": [{ "code": "gpu_unsupported_by_runtime", "severity": "warning", "message": "?" }],
	"cpus": [{ "name": "CPU", "device_type": "cpu" }],
	"links": { "kinds": [{ "symbol": "X", "type": "xgmi", "weight": 15 }],
		   "matrix": ["-XX..", "X-X..", "XX-..", "...-.", "....-"] },
	"gpus": [
	{ "index": 0, "usable": true, "name": "gfx942", "target_id": "gfx942:sramecc+:xnack-",
	  "xnack": false, "sramecc": true, "uuid": "GPU-a293997cf32119b2", "physical_index": 0,
	  "pci_address": "0000:05:00.0", "partition": 0, "render_node": "/dev/dri/renderD128",
	  "kfd_node": 1, "numa_node": 0, "xgmi_hive": "18245916045768365542", "vram_gib": 96,
	  "vram_bytes": 103079215104, "local_cpus": "0-15,32-47", "features": ["kernel_dispatch"],
	  "grid_max_size": "18446744073709551615", "workgroup_max_dim": [1024, 1024, 1024],
	  "caches": [{ "level": 1, "size_bytes": 16384 }, { "level": 2 }],
	  "isas": [{ "name": "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-", "generic": false,
		     "fast_f16": true, "profiles": ["base"] },
		   { "name": "amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-", "generic": true }] },
	{ "index": 1, "usable": true, "name": "gfx942", "target_id": "gfx942:sramecc+:xnack-",
	  "uuid": "GPU-a293997cf32119b2", "physical_index": 0, "pci_address": "0000:05:00.0",
	  "partition": 1, "render_node": "/dev/dri/renderD129", "kfd_node": 2, "numa_node": 0,
	  "xgmi_hive": "18245916045768365542" },
	{ "index": 2, "usable": true, "name": "gfx90a", "target_id": "gfx90a:sramecc-:xnack+",
	  "uuid": "GPU-0123456789abcdef", "physical_index": 1, "pci_address": "0000:23:00.0",
	  "render_node": "/dev/dri/renderD136", "kfd_node": 3, "numa_node": 1, "vram_gib": 64 },
	{ "index": 3, "usable": true, "name": "gfx1032", "target_id": "gfx1032",
	  "product_name": "Radeon\u2122 \"RX\"", "physical_index": 2, "pci_address": "0000:43:00.0",
	  "render_node": "/dev/dri/renderD137", "kfd_node": 4, "wavefront_size": 32 },
	{ "index": 4, "usable": false, "unusable_reason": "gpu_unsupported_by_runtime",
	  "name": "gfx1201", "physical_index": 3, "pci_address": "0000:63:00.0",
	  "render_node": "/dev/dri/renderD138", "kfd_node": 5 }]
});

static const char readings_json[] = JSON_TEXT({
	"age_ms": 0, "responding": true, "power_state": "active", "busy_percent": 40,
	"power_watts": 92.5, "temperatures": [{ "label": "edge", "celsius": 41.0 }],
	"ecc": [{ "block": "umc", "uncorrectable": 0, "correctable": 2 }]
});

static const char processes_json[] = JSON_TEXT([{ "pid": 1, "gpus": [{ "index": 1 }] }]);
/* clang-format on */

static inline const struct inventory *fixed_inventory(void)
{
	static struct inventory *inventory;
	struct error err;

	if (!inventory)
		inventory_new(json_loads(node_json, 0, NULL), &inventory, &err);
	assert(inventory);
	return inventory;
}

/* The last GPU has none, as if it were stuck. */
static inline const json_t *fixed_readings(const struct live *live UNUSED, const struct gpu *gpu)
{
	static json_t *readings;

	if (!readings)
		readings = json_loads(readings_json, 0, NULL);
	return gpu->index == 4 ? NULL : readings;
}

static inline const struct live *fixed_live(void)
{
	static struct live live = { .readings = fixed_readings };

	if (!live.processes)
		live.processes = json_loads(processes_json, 0, NULL);
	return &live;
}

/* Whatever the input, what we write is JSON. The caller owns the result. */
static inline json_t *parse_reply(const char *text, size_t len)
{
	json_t *reply = json_loadb(text, len, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);

	assert(reply);
	assert(!memchr(text, '\n', len));
	return reply;
}

/* Runs each method, with params that reach most of it. */
static inline void ask_everything(const struct inventory *inventory)
{
	/* clang-format off */
	static const char calls_json[] = JSON_TEXT([
		["query", {}],
		["query", { "where": ["name>=gfx908", "isas.fast_f16!=false", "xgmi_hive!=1"] }],
		["query", { "fields": "uuid,isas.name,caches", "include": ["links", "runtime"] }],
		["topology", {}],
		["arch", {}],
		["arch", { "override": "10.3.0", "caller": { "render_nodes": [128, 129],
			   "env": { "ROCR_VISIBLE_DEVICES": "1,GPU-a2", "HSA_XNACK": "1" } } }],
		["match", { "targets": "gfx90a:xnack+,gfx9-4-generic,gfx1030,amdgcnspirv" }],
		["match", { "targets": "gfx1030", "policy": "relaxed", "rocm": "7.0" }],
		["pick", { "count": 2 }],
		["pick", { "count": 1, "free": true, "where": "busy_percent<50" }],
		["status", {}],
		["status", { "caller": { "render_nodes": [129, 137] } }],
		["health", { "expect": 2 }]
	]);
	/* clang-format on */
	static json_t *calls;
	struct buffer out = { 0 };
	const json_t *item;
	struct error err;
	size_t i;

	if (!calls)
		calls = json_loads(calls_json, 0, NULL);
	assert(calls);
	json_array_foreach(calls, i, item) {
		const char *name = json_string_value(json_array_get(item, 0));
		struct call call = { inventory, json_array_get(item, 1), .live = fixed_live() };
		json_t *result = NULL;
		int r = method_run(method_find(name), &call, &result, &err);

		assert(r == 0 || r == -ENODATA);
		if (r == 0) {
			buffer_add_json(&out, result);
			json_decref(parse_reply(out.data, out.len));
		}
		json_decref(result);
		out.len = 0;
	}
	buffer_free(&out);
}
