/* The text of /proc/PID/cgroup, in which users choose some of the names. */
#include "fuzz.h"

#include "daemon/monitor/jobs/job-id.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <assert.h>
#include <stdlib.h>

/* The kernel allows any name without a line break below a user's own unit. */
static void check_as_users_own(const char *name)
{
	struct buffer text = { 0 };
	struct job_id job;

	buffer_printf(&text, "0::/user.slice/user-7.slice/user@7.service/%.*s\n",
		      (int)strcspn(name, "\n"), name);
	job_id_from_cgroups(buffer_text(&text), &job);
	assert(job_id_is_unit(&job) && !strcmp(job.id, "user@7.service"));
	buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct job_id job;
	const char *path = job_id_from_cgroups(text, &job);

	assert(!path == !job.kind && !path == !*job.id);
	if (path) {
		assert(*path == '/' && !strpbrk(job.id, "/\n"));
		assert(job_id_matches(job.kind, job.id, job.sluid, job.id));
		assert(!*job.sluid || strstr(path, job.sluid));
	}
	check_as_users_own(text);
	free(text);
	return 0;
}
