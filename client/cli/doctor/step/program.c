/* Will the program run? `check` answers that, in a process of its own. */
#include "client/cli/doctor/steps.h"
#include "client/common/verdicts.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or a negative errno. */
static int spawn_check(const struct situation *situation, int output, pid_t *pid)
{
	const struct cli *cli = situation->cli;
	const char *argv[9] = { "gpuinfo-cli", "check", "--json", situation->path };
	posix_spawn_file_actions_t actions;
	size_t count = 4;
	char seconds[32];
	int r;

	if (cli->socket) {
		argv[count++] = "--socket";
		argv[count++] = cli->socket;
	}
	if (cli->timeout_ms >= 0) {
		snprintf(seconds, sizeof(seconds), "%.3f", (double)cli->timeout_ms / 1000);
		argv[count++] = "--timeout";
		argv[count++] = seconds;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	/* Its complaints name the user's files, and the JSON has them too. */
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	r = posix_spawn(pid, "/proc/self/exe", &actions, NULL, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -r;
}

/* Returns NULL if it gave no answer. */
static json_t *run_check(const struct situation *situation)
{
	json_t *answer = NULL;
	FILE *stream;
	int ends[2], r;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	r = spawn_check(situation, ends[1], &pid);
	close(ends[1]);
	stream = fdopen(ends[0], "r");
	if (stream) {
		answer = json_loadf(stream, 0, NULL);
		fclose(stream);
	} else {
		close(ends[0]);
	}
	if (r == 0)
		waitpid(pid, NULL, 0);
	return answer;
}

/* Adds a clause for each reason that the GPUs with the whole program's verdict have. */
static void explain_gpus(const json_t *file, const json_t *host, enum status status,
			 struct finding *out)
{
	const char *verb = status == STATUS_OK	     ? "runs"
			   : status == STATUS_FAILED ? "does not run"
						     : "may not run";
	json_t *by_reason = json_object(), *gpu, *indices;
	const char *reason;
	size_t i;

	json_array_foreach(json_object_get(host, "gpus"), i, gpu) {
		reason = json_get_text(gpu, "reason");
		if (!reason || !json_is(gpu, "verdict", json_get_text(file, "verdict")))
			continue;
		json_array_append(json_get_or_add(by_reason, reason, json_array),
				  json_object_get(gpu, "index"));
	}
	json_object_foreach(by_reason, reason, indices) {
		finding_add(out, status, "it %s on ", verb);
		finding_name_gpus(out, json_incref(indices));
		buffer_printf(&out->text, ": %s", reason);
	}
	json_decref(by_reason);
}

static void add_remark(const json_t *object, const char *key, enum status status,
		       struct finding *out)
{
	if (json_get_text(object, key))
		finding_add(out, status, "%s", json_get_text(object, key));
}

void step_program(const struct situation *situation, struct finding *out)
{
	json_t *answer = run_check(situation);
	const json_t *file = json_array_get(json_object_get(answer, "files"), 0);
	const json_t *host = json_array_get(json_object_get(file, "hosts"), 0);
	int code = verdicts_judge(file);
	enum status status = code == EXIT_YES  ? STATUS_OK
			     : code == EXIT_NO ? STATUS_FAILED
					       : STATUS_UNKNOWN;

	if (json_get_text(file, "verdict"))
		explain_gpus(file, host, status, out);
	add_remark(file, "error", status, out);
	add_remark(host, "error", status, out);
	add_remark(host, "reason", status, out);
	add_remark(host, "note", status == STATUS_OK ? STATUS_WARNING : status, out);
	if (!out->text.len)
		finding_add(out, STATUS_UNKNOWN, "'gpuinfo-cli check' gave no answer");
	json_decref(answer);
}
