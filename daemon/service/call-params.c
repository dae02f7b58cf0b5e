#include "daemon/service/call-params.h"

#include "proto/util/text.h"
#include "proto/util/times.h"
#include "proto/wire/params.h"

#include <errno.h>
#include <stdio.h>

#define LIMIT_DEFAULT 1000
#define LIMIT_MAX 10000

int params_get_range(const json_t *params, int64_t *since_ms, json_int_t *limit, struct error *err)
{
	const char *since = NULL;
	int r = params_get_text(params, "since", &since, err);

	*since_ms = INT64_MIN;
	*limit = LIMIT_DEFAULT;
	if (r == 0 && since)
		r = time_parse(since, time_now_ms(), since_ms, err);
	if (r == 0)
		r = params_get_count(params, "limit", limit, err);
	if (r == 0 && *limit > LIMIT_MAX)
		r = error_set(err, -E2BIG, "'limit' is at most %d", LIMIT_MAX);
	return r;
}

int params_get_job_id(const json_t *params, const char *key, char id[JOB_ID_MAX], struct error *err)
{
	const json_t *value = params_get(params, key);
	const char *text = NULL;

	*id = '\0';
	if (json_is_integer(value)) {
		snprintf(id, JOB_ID_MAX, "%lld", json_integer_value(value));
		return 0;
	}
	if (params_get_text(params, key, &text, err) < 0)
		return -EINVAL;
	if (!text)
		return 0;
	if (strlen(text) >= JOB_ID_MAX)
		return error_set(err, -EINVAL, "'%s' is too long for a job's ID", key);
	stpcpy(id, text + strspn(text, TEXT_SPACE));
	/* An unset variable in a script must not stand for every job. */
	return *text_trim(id) ? 0 : error_set(err, -EINVAL, "'%s' is empty", key);
}
