/*
 * A GPU's successive gpu_metrics tables, each as long as its header says. Whatever they hold, the
 * readings must have the types of their fields, and the energy must not fall.
 */
#include "fuzz.h"

#include "daemon/monitor/firmware-readings.h"
#include "proto/model/field.h"

#include <assert.h>

#define MI210_CHIP_ID 0x740f

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct firmware_readings *state = firmware_readings_new();
	struct gpu_metrics table;
	unsigned int revision = 0;
	double joules = 0;

	while (gpu_metrics_parse(data, size, &table) == 0) {
		size_t len = data[0] | (size_t)data[1] << 8;
		json_t *readings = json_object(), *energy;
		struct error err;

		firmware_readings_add(state, &table, MI210_CHIP_ID, size % 9, readings);
		assert(fields_validate(status_fields, readings, &err) == 0);
		if (table.revision != revision)
			joules = 0;
		revision = table.revision;
		energy = json_object_get(readings, "energy_joules");
		if (energy) {
			assert(json_real_value(energy) >= joules);
			joules = json_real_value(energy);
		}
		json_decref(readings);
		data += len;
		size -= len;
	}
	firmware_readings_free(state);
	return 0;
}
