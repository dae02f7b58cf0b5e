#include "daemon/health/card-check.h"
#include "daemon/health/memory.h"
#include "proto/util/json.h"

/* It is judged at every sample, a client's too, and stands as soon as it is seen. */
#define AT_ONCE 0

static const struct condition {
	const char *code;
	/* Of the sampler's own samples, this many in a row must show it. */
	unsigned int periods;
	sign_fn *sign;
} conditions[] = {
	/* A minute by default, which is longer than any GPU reset that ends well. */
	{ PROBLEM_GPU_UNRESPONSIVE, 12, sign_unresponsive },
	{ PROBLEM_GPU_NOT_READ, AT_ONCE, sign_not_read },
	{ PROBLEM_SENSOR_FAILED, AT_ONCE, sign_sensor_failed },
	{ PROBLEM_TOO_HOT, 3, sign_too_hot },
	{ PROBLEM_THERMAL_THROTTLING, 12, sign_thermal_throttling },
	{ PROBLEM_POWER_CAP_LOWERED, AT_ONCE, sign_power_cap_lowered },
	/* A link takes a moment to come up to speed when work arrives. */
	{ PROBLEM_PCIE_DEGRADED, 2, sign_pcie_degraded },
	{ PROBLEM_PCIE_ERRORS, 1, sign_pcie_errors },
	{ PROBLEM_ECC_UNREADABLE, AT_ONCE, sign_ecc_unreadable },
	{ PROBLEM_ECC_CORRECTABLE_RATE, 1, sign_ecc_correctable_rate },
	{ PROBLEM_BAD_PAGES, AT_ONCE, sign_bad_pages },
	{ PROBLEM_BAD_PAGES_LIMIT, AT_ONCE, sign_bad_pages_limit },
};

static void follow(const struct card_check *check, const char *code, json_int_t periods,
		   enum finding finding, const char *message)
{
	json_t *all = memory_part(check->card, "conditions"), *entry;

	if (finding == FINDING_ABSENT)
		json_object_del(all, code);
	if (finding != FINDING_PRESENT)
		return;
	entry = memory_part(all, code);
	/*
	 * One that took time to arise keeps the words with which it began. They have figures that
	 * move with each sample, and subscribers would hear of every move.
	 */
	if (periods <= 1 || !json_get_bool(entry, "stands"))
		json_put(entry, "message", json_text(message));
	json_put(entry, "stands",
		 json_boolean(memory_count_period(entry, check->observation->period, periods)));
}

static enum finding try_rule(const struct card_check *check, const struct rule *rule)
{
	const struct inventory *inventory = check->input->survey->inventory;
	const struct gpu *first = check->observation->gpu;

	for (const struct gpu *gpu = first; gpu < inventory->gpus + inventory->gpu_count; gpu++)
		if (gpu->physical == first->index &&
		    where_holds(&rule->where, &(struct gpu_values){ inventory->json, gpu->json,
								    check->readings }))
			return FINDING_PRESENT;
	return check->observation->sample->answered ? FINDING_ABSENT : FINDING_UNKNOWN;
}

static void check_rule(const struct card_check *check, const struct rule *rule)
{
	int64_t period_ms = check->input->period_ms;
	enum finding finding = try_rule(check, rule);
	struct buffer message = { 0 };
	const json_t *term;
	size_t i;

	buffer_printf(&message, "the GPU at %s meets the site's rule", check->address);
	json_array_foreach(json_object_get(rule->params, "where"), i, term)
		buffer_printf(&message, "%s %s", i ? " and" : "", json_string_value(term));
	/* The first sample begins the time, and each later one adds a period to it. */
	follow(check, rule->code, 1 + (rule->for_ms + period_ms - 1) / period_ms, finding,
	       buffer_text(&message));
	buffer_free(&message);
}

void conditions_check(const struct card_check *check)
{
	const struct config *config = check->input->config;
	bool periodic = check->observation->periodic;
	struct error message = { "" };

	/* It was left alone so that it can fall asleep, and has not yet. That tells us nothing. */
	if (check->observation->sample->asleep &&
	    !json_is(check->readings, "power_state", "suspended") &&
	    !is_changing_power_state(check))
		return;
	array_foreach(condition, conditions)
		if (periodic || condition->periods == AT_ONCE)
			follow(check, condition->code, condition->periods,
			       condition->sign(check, &message), message.message);
	for (size_t i = 0; periodic && i < config->rule_count; i++)
		check_rule(check, &config->rules[i]);
}
