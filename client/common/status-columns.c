#include "client/common/status-columns.h"

#include "client/common/value.h"
#include "proto/util/json.h"

#define GIB 1073741824.0
#define READING (COLUMN_NUMBER | COLUMN_OPTIONAL)

static void add_indices(struct buffer *cell, const json_t *gpu)
{
	buffer_add_json_ranges(cell, json_object_get(gpu, "partitions"));
	if (!cell->len)
		value_add_plain(cell, json_object_get(gpu, "index"));
}

static void add_busy(struct buffer *cell, const json_t *gpu)
{
	value_add_amount(cell, json_object_get(gpu, "busy_percent"), 1, "%.0f%%");
}

/* Such as "36/289 W", or just the first if the second is unknown. */
static void add_share(struct buffer *cell, const json_t *gpu, const char *part_key,
		      const char *whole_key, double divisor, int decimals, const char *unit)
{
	const json_t *part = json_object_get(gpu, part_key);

	if (!part)
		return;
	buffer_printf(cell, "%.*f", decimals, json_number_value(part) / divisor);
	value_add_amount(cell, json_object_get(gpu, whole_key), divisor, "/%.0f");
	buffer_printf(cell, " %s", unit);
}

static void add_memory(struct buffer *cell, const json_t *gpu)
{
	add_share(cell, gpu, "memory_used_bytes", "memory_total_bytes", GIB, 1, "GiB");
}

static void add_power(struct buffer *cell, const json_t *gpu)
{
	add_share(cell, gpu, "power_watts", "power_cap_watts", 1, 0, "W");
}

const json_t *status_hottest(const json_t *gpu)
{
	const json_t *sensor, *highest = NULL;
	size_t i;

	json_array_foreach(json_object_get(gpu, "temperatures"), i, sensor) {
		const json_t *celsius = json_object_get(sensor, "celsius");

		if (!highest || json_number_value(celsius) > json_number_value(highest))
			highest = celsius;
	}
	return highest;
}

static void add_temperature(struct buffer *cell, const json_t *gpu)
{
	value_add_amount(cell, status_hottest(gpu), 1, "%.0f C");
}

static void add_fan(struct buffer *cell, const json_t *gpu)
{
	value_add_amount(cell, json_object_get(gpu, "fan_rpm"), 1, "%.0f rpm");
}

static void add_shader_clock(struct buffer *cell, const json_t *gpu)
{
	const json_t *clock;
	size_t i;

	json_array_foreach(json_object_get(gpu, "clocks"), i, clock)
		if (!cell->len && json_is(clock, "label", "sclk"))
			value_add_amount(cell, json_object_get(clock, "hz"), 1e6, "%.0f MHz");
}

/* Such as "16GT x16", or "16GT x4/16" for a link that is narrower than it could be. */
static void add_link(struct buffer *cell, const json_t *gpu)
{
	const json_t *speed = json_object_get(gpu, "pcie_speed_gt_s");
	json_int_t width = json_get_int(gpu, "pcie_width", 0);
	json_int_t widest = json_get_int(gpu, "pcie_max_width", 0);

	if (!speed || !width)
		return;
	buffer_printf(cell, "%gGT x%lld", json_number_value(speed), width);
	if (width < widest)
		buffer_printf(cell, "/%lld", widest);
}

static void add_ecc(struct buffer *cell, const json_t *gpu)
{
	const json_t *blocks = json_object_get(gpu, "ecc"), *block;
	uint64_t uncorrectable = 0, correctable = 0;
	size_t i;

	json_array_foreach(blocks, i, block) {
		uncorrectable += (uint64_t)json_get_int(block, "uncorrectable", 0);
		correctable += (uint64_t)json_get_int(block, "correctable", 0);
	}
	if (blocks)
		buffer_printf(cell, "%ju/%ju", (uintmax_t)uncorrectable, (uintmax_t)correctable);
}

static void add_throttle(struct buffer *cell, const json_t *gpu)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(gpu, "throttle"), i, entry)
		if (json_get_bool(entry, "active")) {
			buffer_separate(cell, ",");
			value_add_plain(cell, json_object_get(entry, "reason"));
		}
}

static const char *unusual_state(const json_t *gpu)
{
	const json_t *link;
	size_t i;

	if (json_is_false(json_object_get(gpu, "responding")))
		return "silent";
	json_array_foreach(json_object_get(gpu, "xgmi_links"), i, link)
		if (json_is_false(json_object_get(link, "up")))
			return "XGMI down";
	return json_is(gpu, "power_state", "suspended") ? "asleep" : "";
}

static void add_state(struct buffer *cell, const json_t *gpu)
{
	buffer_puts(cell, unusual_state(gpu));
}

const struct column_spec status_columns[STATUS_COLUMN_COUNT] = {
	[STATUS_GPU] = { "GPU", COLUMN_NUMBER, add_indices },
	[STATUS_BUSY] = { "BUSY", READING, add_busy },
	[STATUS_MEMORY] = { "VRAM", READING, add_memory },
	[STATUS_TEMPERATURE] = { "TEMP", READING, add_temperature },
	[STATUS_POWER] = { "POWER", READING, add_power },
	[STATUS_FAN] = { "FAN", READING, add_fan },
	[STATUS_CLOCK] = { "SCLK", READING, add_shader_clock },
	[STATUS_LINK] = { "PCIE", READING, add_link },
	[STATUS_ECC] = { "UE/CE", READING, add_ecc },
	[STATUS_THROTTLE] = { "THROTTLE", COLUMN_OPTIONAL, add_throttle },
	[STATUS_STATE] = { "STATE", COLUMN_OPTIONAL, add_state },
};
