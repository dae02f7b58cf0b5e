#include "daemon/monitor/gpu-metrics.h"

#include "proto/util/macros.h"

#include <errno.h>
#include <string.h>

/* Every table starts with its size in two bytes, and then the two parts of its revision. */
#define HEADER_BYTES 4
#define SELF_DESCRIBING REVISION(1, 9)

/* Where a metric's values are, how many bytes each has, and how many there are. */
struct place {
	unsigned int offset, width, count;
};

struct table_layout {
	unsigned int revision;
	unsigned int size;
	/* Each partition has a record, which starts with the load of each of its dies. */
	struct {
		unsigned int offset, stride;
	} partitions;
	struct place places[METRIC_COUNT];
};

/* clang-format off */
static const struct table_layout layouts[] = {
	{ REVISION(1, 0), .size = 80, .places = { [METRIC_ENERGY] = { 36, 4, 1 } } },
	{ REVISION(1, 1), .size = 96, .places = { [METRIC_ENERGY] = { 24, 8, 1 } } },
	{ REVISION(1, 2), .size = 104, .places = { [METRIC_ENERGY] = { 24, 8, 1 } } },
	{ REVISION(1, 3), .size = 120, .places = {
		[METRIC_HOTSPOT_CELSIUS] = { 6, 2, 1 },
		[METRIC_ENERGY] = { 24, 8, 1 },
		[METRIC_THROTTLE_BITS] = { 112, 8, 1 },
	} },
	{ REVISION(1, 4), .size = 288, .places = {
		[METRIC_ENERGY] = { 24, 8, 1 },
		[METRIC_PCIE_RECOVERIES] = { 80, 8, 1 },
		[METRIC_PCIE_REPLAYS] = { 88, 8, 1 },
		[METRIC_XGMI_READ_KIB] = { 104, 8, 8 },
		[METRIC_XGMI_WRITTEN_KIB] = { 168, 8, 8 },
	} },
	{ REVISION(1, 5), .size = 360, .places = {
		[METRIC_ENERGY] = { 88, 8, 1 },
		[METRIC_PCIE_RECOVERIES] = { 144, 8, 1 },
		[METRIC_PCIE_REPLAYS] = { 152, 8, 1 },
		[METRIC_XGMI_READ_KIB] = { 176, 8, 8 },
		[METRIC_XGMI_WRITTEN_KIB] = { 240, 8, 8 },
	} },
	{ REVISION(1, 6), .size = 1664, .partitions = { 312, 168 }, .places = {
		[METRIC_ENERGY] = { 16, 8, 1 },
		[METRIC_TICKS] = { 32, 4, 1 },
		[METRIC_PROCHOT_RESIDENCY] = { 36, 4, 1 },
		[METRIC_POWER_RESIDENCY] = { 40, 4, 1 },
		[METRIC_CHIP_HEAT_RESIDENCY] = { 44, 4, 1 },
		[METRIC_REGULATOR_HEAT_RESIDENCY] = { 48, 4, 1 },
		[METRIC_MEMORY_HEAT_RESIDENCY] = { 52, 4, 1 },
		[METRIC_PCIE_RECOVERIES] = { 96, 8, 1 },
		[METRIC_PCIE_REPLAYS] = { 104, 8, 1 },
		[METRIC_XGMI_READ_KIB] = { 128, 8, 8 },
		[METRIC_XGMI_WRITTEN_KIB] = { 192, 8, 8 },
		[METRIC_PARTITION_COUNT] = { 306, 2, 1 },
	} },
	{ REVISION(1, 7), .size = 2208, .partitions = { 344, 232 }, .places = {
		[METRIC_ENERGY] = { 24, 8, 1 },
		[METRIC_TICKS] = { 40, 4, 1 },
		[METRIC_PROCHOT_RESIDENCY] = { 44, 4, 1 },
		[METRIC_POWER_RESIDENCY] = { 48, 4, 1 },
		[METRIC_CHIP_HEAT_RESIDENCY] = { 52, 4, 1 },
		[METRIC_REGULATOR_HEAT_RESIDENCY] = { 56, 4, 1 },
		[METRIC_MEMORY_HEAT_RESIDENCY] = { 60, 4, 1 },
		[METRIC_PCIE_RECOVERIES] = { 104, 8, 1 },
		[METRIC_PCIE_REPLAYS] = { 112, 8, 1 },
		[METRIC_XGMI_READ_KIB] = { 136, 8, 8 },
		[METRIC_XGMI_WRITTEN_KIB] = { 200, 8, 8 },
		[METRIC_XGMI_STATUS] = { 264, 2, 8 },
		[METRIC_PARTITION_COUNT] = { 338, 2, 1 },
	} },
	{ REVISION(1, 8), .size = 3872, .partitions = { 344, 440 }, .places = {
		[METRIC_ENERGY] = { 24, 8, 1 },
		[METRIC_TICKS] = { 40, 4, 1 },
		[METRIC_PROCHOT_RESIDENCY] = { 44, 4, 1 },
		[METRIC_POWER_RESIDENCY] = { 48, 4, 1 },
		[METRIC_CHIP_HEAT_RESIDENCY] = { 52, 4, 1 },
		[METRIC_REGULATOR_HEAT_RESIDENCY] = { 56, 4, 1 },
		[METRIC_MEMORY_HEAT_RESIDENCY] = { 60, 4, 1 },
		[METRIC_PCIE_RECOVERIES] = { 104, 8, 1 },
		[METRIC_PCIE_REPLAYS] = { 112, 8, 1 },
		[METRIC_XGMI_READ_KIB] = { 136, 8, 8 },
		[METRIC_XGMI_WRITTEN_KIB] = { 200, 8, 8 },
		[METRIC_XGMI_STATUS] = { 264, 2, 8 },
		[METRIC_PARTITION_COUNT] = { 338, 2, 1 },
	} },
	{ REVISION(2, 0), .size = 120 },
	{ REVISION(2, 1), .size = 120 },
	{ REVISION(2, 2), .size = 128, .places = { [METRIC_THROTTLE_BITS] = { 120, 8, 1 } } },
	{ REVISION(2, 3), .size = 152, .places = { [METRIC_THROTTLE_BITS] = { 120, 8, 1 } } },
	{ REVISION(2, 4), .size = 168, .places = { [METRIC_THROTTLE_BITS] = { 120, 8, 1 } } },
	{ REVISION(3, 0), .size = 264, .places = {
		[METRIC_CLOCK_NS] = { 104, 8, 1 },
		[METRIC_PROCHOT_RESIDENCY] = { 228, 4, 1 },
		[METRIC_POWER_RESIDENCY] = { 232, 4, 3 },
		[METRIC_CHIP_HEAT_RESIDENCY] = { 244, 4, 3 },
	} },
};

/* A self-describing table names its entries by the kernel's enum amdgpu_metrics_attr_id. */
static const struct {
	unsigned int attribute;
	enum metric_id id;
} attributes[] = {
	{ 7, METRIC_ENERGY },
	{ 9, METRIC_TICKS },
	{ 10, METRIC_PROCHOT_RESIDENCY },
	{ 11, METRIC_POWER_RESIDENCY },
	{ 12, METRIC_CHIP_HEAT_RESIDENCY },
	{ 13, METRIC_REGULATOR_HEAT_RESIDENCY },
	{ 14, METRIC_MEMORY_HEAT_RESIDENCY },
	{ 24, METRIC_PCIE_RECOVERIES },
	{ 25, METRIC_PCIE_REPLAYS },
	{ 29, METRIC_XGMI_READ_KIB },
	{ 30, METRIC_XGMI_WRITTEN_KIB },
	{ 31, METRIC_XGMI_STATUS },
	{ 40, METRIC_DIE_BUSY_PERCENT },
};
/* clang-format on */

static uint64_t read_little_endian(const uint8_t *bytes, unsigned int width)
{
	uint64_t value = 0;

	while (width--)
		value = value << 8 | bytes[width];
	return value;
}

/* The driver fills the table with ones, and then writes what the chip has. */
static struct metric read_metric(const uint8_t *table, struct place place)
{
	struct metric metric = { .width = place.width };

	metric.count = place.count < METRIC_VALUES_MAX ? place.count : METRIC_VALUES_MAX;
	memset(metric.values, 0xff, sizeof(metric.values));
	for (size_t i = 0; i < metric.count; i++) {
		uint64_t value =
			read_little_endian(table + place.offset + i * place.width, place.width);

		if (value != UINT64_MAX >> (64 - 8 * place.width))
			metric.values[i] = value;
	}
	return metric;
}

uint64_t gpu_metrics_mean_percent(const uint64_t *loads, unsigned int count)
{
	uint64_t sum = 0, known = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (loads[i] <= 100) {
			sum += loads[i];
			known++;
		}
	}
	return known ? (sum + known / 2) / known : METRIC_ABSENT;
}

static void read_partitions(const uint8_t *table, const struct table_layout *layout,
			    struct gpu_metrics *out)
{
	struct metric *busy = &out->items[METRIC_PARTITION_BUSY_PERCENT];
	uint64_t count = gpu_metrics_get(out, METRIC_PARTITION_COUNT);

	if (count > METRIC_VALUES_MAX)
		return;
	busy->count = (unsigned int)count;
	for (unsigned int i = 0; i < count; i++) {
		struct place place = { layout->partitions.offset + i * layout->partitions.stride, 4,
				       METRIC_VALUES_MAX };
		struct metric dies = read_metric(table, place);

		busy->values[i] = gpu_metrics_mean_percent(dies.values, dies.count);
	}
}

static int parse_fixed(const uint8_t *table, size_t size, struct gpu_metrics *out)
{
	array_foreach(layout, layouts) {
		if (layout->revision != out->revision)
			continue;
		if (size < layout->size)
			return -EBADMSG;
		for (enum metric_id id = 0; id < METRIC_COUNT; id++)
			out->items[id] = read_metric(table, layout->places[id]);
		read_partitions(table, layout, out);
		return 0;
	}
	return -EOPNOTSUPP;
}

/*
 * After the header come the number of entries in four bytes, and then the entries, unaligned.
 * Each is a tag of eight bytes and its values. Bits 0-9 of the tag hold the number of values,
 * bits 10-19 the attribute, and bits 20-23 the type: u8, s8, u16, s16 and so on up to s64.
 */
static int parse_self_describing(const uint8_t *table, size_t size, struct gpu_metrics *out)
{
	unsigned int at = HEADER_BYTES + 4;

	if (size < at)
		return -EBADMSG;
	for (uint64_t left = read_little_endian(table + HEADER_BYTES, 4); left; left--) {
		uint64_t tag = size - at >= 8 ? read_little_endian(table + at, 8) : UINT64_MAX;
		unsigned int type = tag >> 20 & 0xf;
		struct place place = { at + 8, 1U << type / 2, tag & 0x3ff };

		at = place.offset + place.width * place.count;
		if (place.width > 8 || at > size)
			return -EBADMSG;
		array_foreach(known, attributes)
			if (known->attribute == (tag >> 10 & 0x3ff))
				out->items[known->id] = read_metric(table, place);
	}
	return 0;
}

int gpu_metrics_parse(const uint8_t *bytes, size_t len, struct gpu_metrics *out)
{
	size_t size = len >= HEADER_BYTES ? read_little_endian(bytes, 2) : 0;

	if (size < HEADER_BYTES || size > len)
		return -EBADMSG;
	out->revision = REVISION(bytes[2], bytes[3]);
	array_foreach(metric, out->items)
		*metric = read_metric(bytes, (struct place){ 0 });
	if (out->revision == SELF_DESCRIBING)
		return parse_self_describing(bytes, size, out);
	return parse_fixed(bytes, size, out);
}
