#include "daemon/health/vitals.h"

#include "proto/model/problem.h"
#include "proto/util/json.h"

#include <errno.h>

/* A block that could not be read this time keeps its last figures. */
static void record_block(json_t *blocks, const json_t *reading)
{
	const char *name = json_get_text(reading, "block");
	json_int_t count = json_get_int(reading, "uncorrectable", 0) & UINT32_MAX;
	json_t *block = json_object_get(blocks, name);
	json_int_t last = json_get_int(block, "last", count);

	if (!block)
		json_put(blocks, name, block = json_object());
	/* A reset clears the driver's counters, but not what has been seen to happen. */
	if (count > last)
		json_put(block, "rose",
			 json_integer(json_get_int(block, "rose", 0) + count - last));
	if (count != last || !json_object_size(block))
		json_put(block, "last", json_integer(count));
}

void vitals_record(struct vitals *vitals, const struct sample *pass, int64_t started_ms, bool slow)
{
	const json_t *reading;
	size_t i;

	if (!vitals->blocks)
		vitals->blocks = json_object();
	json_array_foreach(json_object_get(pass->readings, "ecc"), i, reading)
		record_block(vitals->blocks, reading);
	if (pass->answered || !vitals->silent_since_ms)
		vitals->silent_since_ms = pass->answered ? 0 : started_ms;
	vitals->checked_ms = started_ms;
	vitals->error = slow ? -ETIMEDOUT : pass->error;
	memcpy(vitals->failed_file, pass->failed_file, sizeof(vitals->failed_file));
}

void vitals_record_overdue(struct vitals *vitals, int64_t started_ms, int64_t now_ms)
{
	vitals->checked_ms = now_ms;
	if (!vitals->silent_since_ms)
		vitals->silent_since_ms = started_ms;
	vitals->error = -ETIMEDOUT;
}

static json_t *judge_ecc(const struct vitals *vitals, const char *address)
{
	json_int_t rose = 0, total = 0;
	const char *name;
	json_t *block;

	json_object_foreach(vitals->blocks, name, block) {
		rose += json_get_int(block, "rose", 0);
		total += json_get_int(block, "last", 0);
	}
	if (rose)
		return problem_new(
			PROBLEM_ECC_ROSE,
			"uncorrectable ECC errors on the GPU at %s rose by %lld; see dmesg, "
			"reset or replace it, then restart gpuinfod",
			address, rose);
	if (total)
		return problem_new(PROBLEM_ECC_EARLIER,
				   "the GPU at %s has uncorrectable ECC errors (%lld) from before "
				   "gpuinfod first read it; see dmesg",
				   address, total);
	return NULL;
}

static json_t *judge_reads(const struct vitals *vitals, const char *address)
{
	if (vitals->silent_since_ms &&
	    vitals->checked_ms - vitals->silent_since_ms >= SILENCE_MAX_MS)
		return problem_new(
			PROBLEM_GPU_UNRESPONSIVE,
			"the GPU at %s has not answered for a minute or more; see dmesg, "
			"and reset it or reboot",
			address);
	if (vitals->error == -ETIMEDOUT)
		return problem_new(
			PROBLEM_SENSOR_FAILED,
			"the sensors of the GPU at %s are slow to answer; if that lasts, "
			"see dmesg",
			address);
	if (vitals->error)
		return problem_new(PROBLEM_SENSOR_FAILED,
				   "cannot read %s of the GPU at %s: %s; if that lasts, see dmesg",
				   vitals->failed_file, address,
				   vitals->error == -EBADMSG ? "not a number"
							     : strerror(-vitals->error));
	return NULL;
}

void vitals_report(const struct vitals *vitals, const char *pci_address, json_t *problems)
{
	json_t *found[] = { judge_ecc(vitals, pci_address), judge_reads(vitals, pci_address) };

	array_foreach(problem, found)
		if (*problem)
			problems_add_for_card(problems, pci_address, *problem);
}

void vitals_free(struct vitals *vitals)
{
	json_decref(vitals->blocks);
}
