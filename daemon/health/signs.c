/* What one sample says about each condition. conditions.c decides when that makes a problem. */
#include "daemon/health/card-check.h"
#include "daemon/health/memory.h"
#include "daemon/inventory/pci.h"
#include "proto/util/json.h"

#include <errno.h>
#include <sys/param.h>

/* A Radeon that is less busy than this may have slowed its link to save power. */
#define RADEON_BUSY_PERCENT 50
/* The driver's own log begins to warn at this share of the limit. */
#define BAD_PAGES_NEAR_PERCENT 90

/* A count that may rise by @limit in @periods. */
struct rate {
	const char *code;
	json_int_t limit, periods;
};

/* That is 30 a minute by default, about what a PCIe 5 link may do at the standard's error rate. */
static const struct rate pcie_error_rate = { PROBLEM_PCIE_ERRORS, 30, 12 };
static const struct rate correctable_rate = { PROBLEM_ECC_CORRECTABLE_RATE, 1000, 120 };

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *describe_error(int error)
{
	return error == -EBADMSG  ? "not a number"
	       : error == -ERANGE ? "an impossible value"
				  : strerror(-error);
}

static const char *failed_file(const struct sample *sample)
{
	return *sample->failed_file ? sample->failed_file : "the sensors";
}

bool is_changing_power_state(const struct card_check *check)
{
	return json_is(check->readings, "power_state", "suspending") ||
	       json_is(check->readings, "power_state", "resuming");
}

enum finding sign_unresponsive(const struct card_check *check, struct error *message)
{
	const struct sample *sample = check->observation->sample;
	enum timing timing = check->observation->timing;

	if (timing == TIMING_HUNG)
		return error_set(
			message, FINDING_PRESENT,
			"the GPU at %s does not answer: reads of its sensors hang; see dmesg, "
			"and reset it or reboot",
			check->address);
	/* It may yet answer. */
	if (timing == TIMING_OVERDUE)
		return FINDING_UNKNOWN;
	if (is_changing_power_state(check))
		return error_set(message, FINDING_PRESENT,
				 "the GPU at %s does not answer: it is stuck in %s; see dmesg, and "
				 "reset it or reboot",
				 check->address, json_get_text(check->readings, "power_state"));
	if (sample->answered)
		return FINDING_ABSENT;
	return error_set(message, FINDING_PRESENT,
			 "the GPU at %s does not answer: no sensor gives a reading (%s: %s); see "
			 "dmesg, and reset it or reboot",
			 check->address, failed_file(sample), describe_error(sample->error));
}

/* A GPU that stops answering keeps its verdict for a while, but one that never has gets none. */
enum finding sign_not_read(const struct card_check *check, struct error *message)
{
	if (check->observation->sample->answered)
		json_put(check->card, "has_answered", json_true());
	if (json_get_bool(check->card, "has_answered"))
		return FINDING_ABSENT;
	return error_set(message, FINDING_PRESENT,
			 "the GPU at %s has yet to give a first reading; try again shortly",
			 check->address);
}

enum finding sign_sensor_failed(const struct card_check *check, struct error *message)
{
	const struct sample *sample = check->observation->sample;

	if (check->observation->timing != TIMING_PROMPT)
		return error_set(
			message, FINDING_PRESENT,
			"the sensors of the GPU at %s are slow to answer; if that lasts, see "
			"dmesg",
			check->address);
	if (!sample->error)
		return FINDING_ABSENT;
	return error_set(message, FINDING_PRESENT,
			 "cannot read %s of the GPU at %s: %s; if that lasts, see dmesg",
			 failed_file(sample), check->address, describe_error(sample->error));
}

/* For a sign of which the readings show nothing. One that failed might have shown it. */
static enum finding absent_unless_failed(const struct card_check *check)
{
	const struct sample *sample = check->observation->sample;

	return sample->answered && !sample->error ? FINDING_ABSENT : FINDING_UNKNOWN;
}

/* Only the sensor that was too hot can say that this is over. It may be the first to fail. */
enum finding sign_too_hot(const struct card_check *check, struct error *message)
{
	const json_t *sensors = json_object_get(check->readings, "temperatures"), *sensor;
	bool has_cooled = check->observation->sample->asleep;
	size_t i;

	json_array_foreach(sensors, i, sensor) {
		const char *label = json_get_text(sensor, "label");
		double celsius = number(sensor, "celsius");
		double limit = number(sensor, "critical_celsius");

		if (limit <= 0)
			continue;
		if (celsius > limit) {
			json_put(check->card, "hot_sensor", json_text(label));
			return error_set(
				message, FINDING_PRESENT,
				"the %s temperature of the GPU at %s reached %g C, past its "
				"critical %g C; check the cooling",
				label, check->address, celsius, limit);
		}
		has_cooled |= json_is(check->card, "hot_sensor", label);
	}
	if (has_cooled)
		json_object_del(check->card, "hot_sensor");
	return json_object_get(check->card, "hot_sensor") ? FINDING_UNKNOWN : FINDING_ABSENT;
}

/* A running total covers the whole period, whereas "active" may be of a client's last moment. */
enum finding sign_thermal_throttling(const struct card_check *check, struct error *message)
{
	const json_t *reasons = json_object_get(check->readings, "throttle"), *reason;
	size_t i;

	json_array_foreach(reasons, i, reason) {
		bool active = json_get_bool(reason, "active");

		if (!json_is(reason, "reason", "thermal"))
			continue;
		if (json_object_get(reason, "seconds"))
			active =
				memory_note_counter(check->card, "throttled_ms",
						    (json_int_t)(1000 * number(reason, "seconds")));
		if (active)
			return error_set(
				message, FINDING_PRESENT,
				"the GPU at %s keeps slowing down for heat; check the cooling",
				check->address);
	}
	return reasons ? FINDING_ABSENT : absent_unless_failed(check);
}

enum finding sign_power_cap_lowered(const struct card_check *check, struct error *message)
{
	double cap = number(check->readings, "power_cap_watts");
	double usual = number(check->readings, "power_cap_default_watts");

	if (!cap || !usual)
		return check->observation->sample->asleep ? FINDING_UNKNOWN
							  : absent_unless_failed(check);
	if (cap >= usual)
		return FINDING_ABSENT;
	return error_set(
		message, FINDING_PRESENT,
		"the GPU at %s is capped at %g W, below its default of %g W; raise the cap "
		"with 'amd-smi set --power-cap', or ignore this in gpuinfod.conf",
		check->address, cap, usual);
}

/* An Instinct keeps its link up when it is idle. A virtual function's link is an invention. */
enum finding sign_pcie_degraded(const struct card_check *check, struct error *message)
{
	const json_t *gpu = check->observation->gpu->json, *readings = check->readings;
	double speed = number(readings, "pcie_speed_gt_s"), width = number(readings, "pcie_width");
	double max_speed = number(readings, "pcie_max_speed_gt_s");
	double max_width = number(readings, "pcie_max_width");

	if (json_get_bool(gpu, "virtual_function") || json_get_bool(gpu, "integrated"))
		return FINDING_ABSENT;
	if (!speed && !width)
		return FINDING_UNKNOWN;
	if (!(speed && speed < max_speed) && !(width && width < max_width))
		return FINDING_ABSENT;
	if (!pci_gpu_is_instinct(check->input->survey->cards, gpu) &&
	    number(readings, "busy_percent") < RADEON_BUSY_PERCENT)
		return FINDING_UNKNOWN;
	return error_set(
		message, FINDING_PRESENT,
		"the PCIe link of the GPU at %s runs at %g GT/s x%g, though both ends allow "
		"%g GT/s x%g; reseat the card, and check its riser and the BIOS",
		check->address, speed, width, max_speed, max_width);
}

/*
 * A leaky bucket: each error adds to a level that drains at the allowed rate. The condition begins
 * when the level passes the limit, and ends only when it is empty, so that it does not flap.
 */
static enum finding judge_rate(const struct card_check *check, const struct rate *rate,
			       json_int_t rise)
{
	json_t *rates = memory_part(check->card, "rates"),
	       *bucket = json_object_get(rates, rate->code);
	json_int_t period = check->observation->period;
	double elapsed = (double)MAX(period - json_get_int(bucket, "period", period), 0);
	double limit = (double)rate->limit;
	double level = MAX(number(bucket, "level") - elapsed * limit / (double)rate->periods, 0);

	level = MIN(level + (double)rise, 2 * limit);
	if (level <= 0) {
		json_object_del(rates, rate->code);
		return FINDING_ABSENT;
	}
	if (rise)
		json_put(rates, rate->code, json_pack("{sf sI}", "level", level, "period", period));
	return level > limit ? FINDING_PRESENT : FINDING_UNKNOWN;
}

/* A count's first value says nothing of how fast it came. */
static json_int_t rise_of(const struct card_check *check, const char *key)
{
	bool known = json_object_get(json_object_get(check->card, "counters"), key);
	json_int_t value = json_get_int(check->readings, key, -1);
	json_int_t rise = value < 0 ? 0 : memory_note_counter(check->card, key, value);

	return known ? rise : 0;
}

enum finding sign_pcie_errors(const struct card_check *check, struct error *message)
{
	json_int_t replays = rise_of(check, "pcie_replays"),
		   corrected = rise_of(check, "aer_correctable");
	json_int_t uncorrected = rise_of(check, "aer_nonfatal") + rise_of(check, "aer_fatal");
	/* AER counts a replay too. One error that it could not correct is enough. */
	json_int_t rise = MAX(replays, corrected) + (uncorrected ? 2 * pcie_error_rate.limit : 0);

	return error_set(
		message, judge_rate(check, &pcie_error_rate, rise),
		"the PCIe link of the GPU at %s has many replays or AER errors; see dmesg, "
		"reseat the card, and check its riser",
		check->address);
}

enum finding sign_ecc_correctable_rate(const struct card_check *check, struct error *message)
{
	json_int_t total = 0;
	const json_t *block;
	size_t i;

	json_array_foreach(json_object_get(check->readings, "ecc"), i, block) {
		bool known = memory_has_block(check->card, block, "correctable");
		json_int_t rise = memory_note_block(check->card, block, "correctable");

		total += known ? rise : 0;
	}
	return error_set(message, judge_rate(check, &correctable_rate, total),
			 "corrected ECC errors on the GPU at %s come fast, which often goes before "
			 "uncorrectable ones; plan to replace it",
			 check->address);
}

enum finding sign_ecc_unreadable(const struct card_check *check, struct error *message)
{
	const json_t *files = json_object_get(check->readings, "ras_unreadable");
	const struct sample *sample = check->observation->sample;

	if (!json_array_size(files))
		return sample->answered && !sample->asleep ? FINDING_ABSENT : FINDING_UNKNOWN;
	return error_set(
		message, FINDING_PRESENT,
		"ras/%s%s of the GPU at %s holds no counts, so ECC errors there would go unseen; "
		"see dmesg",
		json_string_value(json_array_get(files, 0)),
		json_array_size(files) > 1 ? ", among others," : "", check->address);
}

enum finding sign_bad_pages_limit(const struct card_check *check, struct error *message)
{
	json_int_t pages = json_get_int(check->readings, "bad_pages", -1);
	json_int_t failed = json_get_int(check->readings, "bad_pages_failed", 0);
	json_int_t limit = json_get_int(check->readings, "bad_pages_limit", 0);

	if (failed)
		return error_set(
			message, FINDING_PRESENT,
			"the GPU at %s has bad pages (%lld) that it failed to retire, and jobs "
			"may get them; reset or replace it",
			check->address, failed);
	if (limit && pages >= limit)
		return error_set(
			message, FINDING_PRESENT,
			"the GPU at %s has %lld bad pages, and its limit is %lld; replace it",
			check->address, pages, limit);
	return pages < 0 ? FINDING_UNKNOWN : FINDING_ABSENT;
}

enum finding sign_bad_pages(const struct card_check *check, struct error *message)
{
	json_int_t pages = json_get_int(check->readings, "bad_pages", -1);
	json_int_t pending = json_get_int(check->readings, "bad_pages_pending", 0);
	json_int_t limit = json_get_int(check->readings, "bad_pages_limit", 0);

	if (pending)
		return error_set(
			message, FINDING_PRESENT,
			"the GPU at %s has bad pages (%lld) that wait to be retired; reset it "
			"once it is idle",
			check->address, pending);
	if (pages < limit && (double)pages >= (double)limit * BAD_PAGES_NEAR_PERCENT / 100)
		return error_set(
			message, FINDING_PRESENT,
			"the GPU at %s has %lld bad pages, near its limit of %lld; plan to "
			"replace it",
			check->address, pages, limit);
	return pages < 0 ? FINDING_UNKNOWN : FINDING_ABSENT;
}
