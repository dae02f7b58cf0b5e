#include "client/cli/status-table.h"

#include "client/common/table.h"
#include "proto/util/json.h"

#define GIB 1073741824.0

static void add_indices(struct table *table, const json_t *gpu)
{
	struct buffer text = { 0 };

	buffer_add_json_ranges(&text, json_object_get(gpu, "partitions"));
	if (text.len)
		table_add(table, buffer_text(&text));
	else
		table_add_json(table, json_object_get(gpu, "index"));
	buffer_free(&text);
}

/* Such as "36/289 W", or just the first if the second is unknown. */
static void add_share(struct table *table, const json_t *gpu, const char *part_key,
		      const char *whole_key, double divisor, int decimals, const char *unit)
{
	const json_t *part = json_object_get(gpu, part_key),
		     *whole = json_object_get(gpu, whole_key);

	if (part && whole)
		table_addf(table, "%.*f/%.0f %s", decimals, json_number_value(part) / divisor,
			   json_number_value(whole) / divisor, unit);
	else if (part)
		table_addf(table, "%.*f %s", decimals, json_number_value(part) / divisor, unit);
	else
		table_add(table, NULL);
}

static const json_t *hottest(const json_t *gpu)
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

static const json_t *shader_clock(const json_t *gpu)
{
	const json_t *clock;
	size_t i;

	json_array_foreach(json_object_get(gpu, "clocks"), i, clock)
		if (json_is(clock, "label", "sclk"))
			return json_object_get(clock, "hz");
	return NULL;
}

static void add_ecc(struct table *table, const json_t *blocks)
{
	uint64_t uncorrectable = 0, correctable = 0;
	const json_t *block;
	size_t i;

	json_array_foreach(blocks, i, block) {
		uncorrectable += (uint64_t)json_get_int(block, "uncorrectable", 0);
		correctable += (uint64_t)json_get_int(block, "correctable", 0);
	}
	if (blocks)
		table_addf(table, "%ju/%ju", (uintmax_t)uncorrectable, (uintmax_t)correctable);
	else
		table_add(table, NULL);
}

/* Such as "16GT x16", or "16GT x4/16" for a link that is narrower than it could be. */
static void add_link(struct table *table, const json_t *gpu)
{
	const json_t *speed = json_object_get(gpu, "pcie_speed_gt_s");
	json_int_t width = json_get_int(gpu, "pcie_width", 0);
	json_int_t widest = json_get_int(gpu, "pcie_max_width", 0);

	if (!speed || !width)
		table_add(table, NULL);
	else if (width < widest)
		table_addf(table, "%gGT x%lld/%lld", json_number_value(speed), width, widest);
	else
		table_addf(table, "%gGT x%lld", json_number_value(speed), width);
}

static void add_throttle(struct table *table, const json_t *throttle)
{
	json_t *reasons = json_array(), *entry;
	size_t i;

	json_array_foreach(throttle, i, entry)
		if (json_get_bool(entry, "active"))
			json_array_append(reasons, json_object_get(entry, "reason"));
	table_add_json(table, reasons);
	json_decref(reasons);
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
	return json_is(gpu, "power_state", "suspended") ? "asleep" : NULL;
}

void status_table_add(struct buffer *out, const json_t *gpus)
{
	static const char *const headings[] = { "BUSY", "VRAM", "TEMP", "POWER",
						"FAN",	"SCLK", "PCIE", "UE/CE" };
	struct table *table = table_new();
	const json_t *gpu;
	size_t i;

	table_add_column(table, "GPU", COLUMN_NUMBER);
	array_foreach(heading, headings)
		table_add_column(table, *heading, COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "THROTTLE", COLUMN_OPTIONAL);
	table_add_column(table, "STATE", COLUMN_OPTIONAL);
	json_array_foreach(gpus, i, gpu) {
		add_indices(table, gpu);
		table_add_amount(table, json_object_get(gpu, "busy_percent"), 1, "%.0f%%");
		add_share(table, gpu, "memory_used_bytes", "memory_total_bytes", GIB, 1, "GiB");
		table_add_amount(table, hottest(gpu), 1, "%.0f C");
		add_share(table, gpu, "power_watts", "power_cap_watts", 1, 0, "W");
		table_add_amount(table, json_object_get(gpu, "fan_rpm"), 1, "%.0f rpm");
		table_add_amount(table, shader_clock(gpu), 1e6, "%.0f MHz");
		add_link(table, gpu);
		add_ecc(table, json_object_get(gpu, "ecc"));
		add_throttle(table, json_object_get(gpu, "throttle"));
		table_add(table, unusual_state(gpu));
	}
	table_print(table, out);
}
