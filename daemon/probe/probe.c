#include "daemon/probe/probe.h"

#include "daemon/inventory/access.h"
#include "daemon/inventory/merge.h"
#include "daemon/probe/agents.h"
#include "daemon/probe/join.h"
#include "daemon/probe/system.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Whether the runtime has no GPU although nothing explains that. */
static bool sees_nothing(const json_t *report)
{
	const json_t *gpus = json_object_get(report, "gpus"), *gpu;
	bool unexplained =
		json_array_size(gpus) && !json_array_size(json_object_get(report, "cpus"));
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		if (json_get_bool(gpu, "usable"))
			return false;
		unexplained |= json_is(gpu, "unusable_reason", PROBLEM_GPU_NOT_VISIBLE);
	}
	return unexplained;
}

static json_t *read_started_runtime(struct hsa *hsa, const struct scan *scan, json_t *report)
{
	json_t *agents, *runtime, *problem;
	struct error err;

	if (agents_read(hsa, report, &err) < 0)
		return problem_new(PROBLEM_AGENT_QUERY_FAILED, "%s", err.message);
	agents = json_object_get(report, "gpus");
	if (!json_array_size(agents) && (problem = access_check_all(scan)))
		return problem;
	runtime = system_read(hsa, agents, scan->gpus);
	json_put(report, "runtime", runtime);
	json_put(report, "gpus", join_gpus(scan, agents, runtime));
	if (sees_nothing(report))
		return problem_new(
			PROBLEM_NO_GPU_VISIBLE,
			"the runtime %s started, but sees none of the GPUs that the driver "
			"has; see dmesg, and check that the runtime suits the driver",
			hsa->path);
	if (hsa->failures)
		json_put(report, "problems",
			 json_pack("[o]",
				   problem_new(PROBLEM_ATTRIBUTE_FAILED,
					       "the runtime failed %u attribute queries, first "
					       "%s; those values are absent, and a newer "
					       "runtime may have them",
					       hsa->failures, hsa->first_failure.message)));
	return NULL;
}

/* Fills @report and returns NULL, or returns the problem that stood in the way. */
static json_t *ask_runtime(const struct scan *scan, json_t *report)
{
	static struct hsa hsa;
	hsa_status_t status;
	struct error err;
	json_t *problem;
	int r = hsa_load(&hsa, &err);

	if (r < 0) {
		problem = problem_new(PROBLEM_RUNTIME_NOT_FOUND, "%s", err.message);
		/* Jobs bring a ROCm to a host that has none, but rely on one that it has. */
		problem_set_severity(problem, r == -ENOENT ? SEVERITY_WARNING : SEVERITY_ERROR);
		return problem;
	}
	status = hsa.init();
	if (status == HSA_STATUS_SUCCESS)
		return read_started_runtime(&hsa, scan, report);
	problem = access_check_all(scan);
	/* That is how the runtime says "no driver", which the scan has found out too. */
	if (problem || (!scan->has_topology && status == HSA_STATUS_ERROR_OUT_OF_RESOURCES))
		return problem;
	return problem_new(
		PROBLEM_HSA_INIT_FAILED,
		"hsa_init failed with %s; see dmesg, and check that the runtime %s suits the "
		"driver",
		hsa_describe(&hsa, status, &err), hsa.path);
}

/* Returns where the inventory goes. Whatever the runtime prints goes to stderr instead. */
static FILE *isolate(void)
{
	struct pollfd reader = { fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), 0, 0 };

	/* A runtime that hangs must not outlive the daemon, even one that has already died. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (reader.fd < 0 || poll(&reader, 1, 0) > 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return NULL;
	return fdopen(reader.fd, "w");
}

_Noreturn void probe_main(void)
{
	FILE *out = isolate();
	struct scan *scan = out ? scan_take() : NULL;
	struct probe_results results = { 0 };
	json_t *report = json_object();
	struct buffer text = { 0 };

	if (!scan) {
		log_error("cannot probe: no standard output, or too few file descriptors");
		_exit(EXIT_FAILURE);
	}
	results.failure = ask_runtime(scan, report);
	results.report = results.failure ? NULL : report;
	results.tried = merge_list_tried(scan);
	buffer_add_json(&text, merge_inventory(scan, &results, merge_new_instance()));
	buffer_putc(&text, '\n');
	if (fwrite(text.data, 1, text.len, out) != text.len || fflush(out)) {
		log_errno(-errno, "cannot write the inventory");
		_exit(EXIT_FAILURE);
	}
	/* hsa_shut_down() and the destructors can hang, and free nothing that exit does not. */
	_exit(EXIT_SUCCESS);
}
