#include "daemon/journal.h"

#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/systemd.h"

#include <systemd/sd-daemon.h>

static bool contains(const json_t *problems, const json_t *problem)
{
	const json_t *other;
	size_t i;

	json_array_foreach(problems, i, other)
		if (json_equal(other, problem))
			return true;
	return false;
}

void journal_inventory(const struct inventory *inventory, json_t **logged)
{
	const json_t *problem, *first = json_array_get(inventory->problems, 0);
	size_t usable = 0, i;
	struct error summary;

	for (i = 0; i < inventory->gpu_count; i++)
		usable += inventory->gpus[i].usable;
	error_format(&summary, "%zu of %zu GPUs usable%s%s", usable, inventory->gpu_count,
		     first ? "; " : "", first ? json_get_text(first, "code") : "");
	log_info("generation %lld: %s", json_get_int(inventory->json, "generation", 0),
		 summary.message);
	sd_notifyf(0, "STATUS=%s", summary.message);
	json_array_foreach(inventory->problems, i, problem)
		if (!contains(*logged, problem))
			log_at(problem_is_error(problem) ? LOG_ERR : LOG_WARNING, "%s: %s",
			       json_get_text(problem, "code"), json_get_text(problem, "message"));
	json_decref(*logged);
	*logged = json_incref((json_t *)inventory->problems);
}
