#include "daemon/monitor/firmware-readings.h"

#include "daemon/monitor/counter.h"
#include "daemon/monitor/throttle.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>
#include <sys/param.h>

#define ENERGY_UNITS_PER_JOULE 65536.0
#define MI200_FIRST_CHIP_ID 0x7408
#define MI200_LAST_CHIP_ID 0x7410
#define KIB 1024

enum {
	XGMI_DOWN,
	XGMI_UP
};

struct firmware_readings {
	unsigned int revision;
	uint64_t last_energy;
	double joules;
	struct throttle *throttle;
};

struct firmware_readings *firmware_readings_new(void)
{
	return xcalloc(1, sizeof(struct firmware_readings));
}

void firmware_readings_free(struct firmware_readings *state)
{
	throttle_free(state->throttle);
	free(state);
}

static json_t *describe_count(uint64_t count, json_int_t unit)
{
	return count <= (uint64_t)(INT64_MAX / unit) ? json_integer((json_int_t)count * unit)
						     : NULL;
}

/* Of the chips that give the older tables, all but MI200 count in units that are not published. */
static bool has_known_energy_unit(const struct gpu_metrics *table, unsigned int chip_id)
{
	return table->revision >= REVISION(1, 4) ||
	       (chip_id >= MI200_FIRST_CHIP_ID && chip_id <= MI200_LAST_CHIP_ID);
}

/* The second die of an MI250 has no counter of its own, and gives 0. */
static json_t *update_energy(struct firmware_readings *state, const struct metric *energy)
{
	uint64_t now = energy->values[0];

	if (now == METRIC_ABSENT || !now)
		return NULL;
	state->joules += (double)counter_increase(state->last_energy, now, energy->width) /
			 ENERGY_UNITS_PER_JOULE;
	state->last_energy = now;
	return json_real(state->joules);
}

/* Some chips give one total for all their ports, which is no port's own traffic. */
static uint64_t get_traffic(const struct metric *traffic, unsigned int port)
{
	return traffic->count > 1 ? traffic->values[port] : METRIC_ABSENT;
}

static bool gives_link_states(const struct gpu_metrics *table)
{
	array_foreach(state, table->items[METRIC_XGMI_STATUS].values)
		if (*state != METRIC_ABSENT)
			return true;
	return false;
}

/* Returns NULL for a port that is not in use. Without link states, only traffic can show that. */
static json_t *describe_port(const struct gpu_metrics *table, unsigned int port)
{
	uint64_t state = table->items[METRIC_XGMI_STATUS].values[port];
	uint64_t read = get_traffic(&table->items[METRIC_XGMI_READ_KIB], port);
	uint64_t written = get_traffic(&table->items[METRIC_XGMI_WRITTEN_KIB], port);
	bool has_traffic = (read && read != METRIC_ABSENT) || (written && written != METRIC_ABSENT);
	json_t *link;

	if (gives_link_states(table) ? state == METRIC_ABSENT : !has_traffic)
		return NULL;
	link = json_object();
	json_put(link, "port", json_integer(port));
	if (state == XGMI_UP || state == XGMI_DOWN)
		json_put(link, "up", json_boolean(state == XGMI_UP));
	json_put(link, "read_bytes", describe_count(read, KIB));
	json_put(link, "written_bytes", describe_count(written, KIB));
	return link;
}

static json_t *describe_xgmi(const struct gpu_metrics *table)
{
	json_t *links = json_array();

	for (unsigned int port = 0; port < METRIC_VALUES_MAX; port++) {
		json_t *link = describe_port(table, port);

		if (link)
			json_array_append_new(links, link);
	}
	return field_from_list(links);
}

/* The partitions take equal runs of the GPU's dies, in order. */
static struct metric split_dies(const struct metric *dies, unsigned int partitions)
{
	struct metric busy = { 0 };
	unsigned int count = 0;

	while (count < dies->count && dies->values[count] != METRIC_ABSENT)
		count++;
	partitions = MIN(partitions, count);
	if (!partitions || count % partitions)
		return busy;
	for (unsigned int first = 0; first < count; first += count / partitions)
		busy.values[busy.count++] =
			gpu_metrics_mean_percent(&dies->values[first], count / partitions);
	return busy;
}

static json_t *describe_partitions(const struct gpu_metrics *table, unsigned int partitions)
{
	struct metric busy = table->items[METRIC_PARTITION_BUSY_PERCENT];
	json_t *list;

	if (!busy.count)
		busy = split_dies(&table->items[METRIC_DIE_BUSY_PERCENT], partitions);
	if (busy.count < 2)
		return NULL;
	list = json_array();
	for (unsigned int i = 0; i < busy.count && busy.values[i] != METRIC_ABSENT; i++)
		json_array_append_new(list, json_integer((json_int_t)busy.values[i]));
	return field_from_list(list);
}

void firmware_readings_add(struct firmware_readings *state, const struct gpu_metrics *table,
			   unsigned int chip_id, unsigned int partitions, json_t *readings)
{
	/* Another revision means another driver, whose counters may have other widths and units. */
	if (table->revision != state->revision) {
		throttle_free(state->throttle);
		*state = (struct firmware_readings){ table->revision, .throttle = throttle_new() };
	}
	if (has_known_energy_unit(table, chip_id))
		json_put(readings, "energy_joules",
			 update_energy(state, &table->items[METRIC_ENERGY]));
	json_put(readings, "throttle", throttle_update(state->throttle, table));
	json_put(readings, "xgmi_links", describe_xgmi(table));
	json_put(readings, "pcie_replays",
		 describe_count(gpu_metrics_get(table, METRIC_PCIE_REPLAYS), 1));
	json_put(readings, "pcie_recoveries",
		 describe_count(gpu_metrics_get(table, METRIC_PCIE_RECOVERIES), 1));
	json_put(readings, "partition_busy_percent", describe_partitions(table, partitions));
}
