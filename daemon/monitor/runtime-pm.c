#include "daemon/monitor/runtime-pm.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

/* An idle Radeon shows a load of a few percent. */
#define IDLE_PERCENT_MAX 10
/* The load can also be stuck at 100 %, so even a busy GPU gets a gap after this many delays. */
#define DELAYS_BETWEEN_GAPS 12

bool runtime_pm_is_suspended(struct sensor_files *files, json_t *readings)
{
	char state[32];

	if (sensor_files_read_text(files, "power/runtime_status", state, sizeof(state)) > 0)
		json_put(readings, "power_state", json_text(state));
	return text_after(state, "suspend") || !strcmp(state, "resuming");
}

/* The delay's file fails to read unless the driver has turned autosuspend on. */
int64_t runtime_pm_delay_ms(struct sensor_files *files)
{
	char text[32];
	uint64_t delay;

	sensor_files_read_text(files, "power/control", text, sizeof(text));
	if (strcmp(text, "auto") != 0)
		return 0;
	sensor_files_read_text(files, "power/autosuspend_delay_ms", text, sizeof(text));
	return text_to_u64(text, 10, &delay) && delay <= INT32_MAX ? (int64_t)delay : 0;
}

bool read_gaps_allow(const struct read_gaps *gaps, int64_t now_ms)
{
	return now_ms >= gaps->next_read_ms;
}

static bool is_too_hot(const json_t *readings)
{
	const json_t *sensor;
	size_t i;

	json_array_foreach(json_object_get(readings, "temperatures"), i, sensor) {
		const json_t *limit = json_object_get(sensor, "critical_celsius");

		if (limit && json_number_value(json_object_get(sensor, "celsius")) >=
				     json_number_value(limit))
			return true;
	}
	return false;
}

void read_gaps_plan(struct read_gaps *gaps, int64_t now_ms, int64_t delay_ms, bool answered,
		    const json_t *readings)
{
	bool idle = json_get_int(readings, "busy_percent", 0) <= IDLE_PERCENT_MAX;

	if (!gaps->last_gap_ms)
		gaps->last_gap_ms = now_ms;
	/* Watching a fault matters more than the power that a gap might save. */
	if (!delay_ms || !answered || is_too_hot(readings))
		return;
	if (idle || now_ms - gaps->last_gap_ms >= DELAYS_BETWEEN_GAPS * delay_ms)
		gaps->last_gap_ms = gaps->next_read_ms = now_ms + delay_ms * 3 / 2;
}
