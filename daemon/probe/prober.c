#include "daemon/probe/prober.h"

#include "proto/model/inventory.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <limits.h>
#include <stdlib.h>

/* The inventory of GPUS_MAX GPUs is under 5 MiB. */
#define OUTPUT_BYTES_MAX (8 << 20)
/* Of stderr, which is read only for its last line. */
#define STDERR_BYTES_MAX (8 << 20)
#define STDERR_KEPT_BYTES 200
/* A child stuck in the kernel ignores SIGKILL, and must not hold up our own exit. */
#define REAP_WAIT_MS 1000

struct prober {
	uv_loop_t *loop;
	uint64_t timeout_ms;
	prober_result_fn *on_result;
	void *data;
	char executable[PATH_MAX];
	struct probe_run *run; /* until the child has been reaped */
};

struct probe_run {
	struct prober *prober; /* NULL once that has been closed */
	uv_process_t process;
	uv_pipe_t out, errors;
	uv_timer_t deadline;
	int handles;
	struct buffer output, last_errors;
	size_t error_bytes;
	bool reported, exited, output_ended;
	int64_t status;
	int signal;
};

static void on_closed(uv_handle_t *handle)
{
	struct probe_run *run = handle->data;

	if (--run->handles)
		return;
	buffer_free(&run->output);
	buffer_free(&run->last_errors);
	free(run);
}

static void close_run(struct probe_run *run)
{
	if (run->prober)
		run->prober->run = NULL;
	uv_close((uv_handle_t *)&run->process, on_closed);
	uv_close((uv_handle_t *)&run->out, on_closed);
	uv_close((uv_handle_t *)&run->errors, on_closed);
	uv_close((uv_handle_t *)&run->deadline, on_closed);
}

/* The child leads a process group, so that whatever the runtime has started goes with it. */
static void kill_group(const struct probe_run *run)
{
	kill(-run->process.pid, SIGKILL);
}

static void abandon(struct probe_run *run, json_t *problem)
{
	run->reported = run->output_ended = true;
	uv_timer_stop(&run->deadline);
	uv_read_stop((uv_stream_t *)&run->out);
	uv_read_stop((uv_stream_t *)&run->errors);
	buffer_free(&run->output);
	if (run->exited)
		close_run(run);
	else
		kill_group(run);
	if (problem)
		run->prober->on_result(run->prober->data, NULL, problem);
}

static json_t *describe_death(struct probe_run *run)
{
	char *errors = text_trim(buffer_text(&run->last_errors)), *line = strrchr(errors, '\n');
	struct error how;

	if (run->signal)
		error_format(&how, "was killed by signal %d (%s)", run->signal,
			     strsignal(run->signal));
	else
		error_format(&how, "exited with status %d", (int)run->status);
	return problem_new(
		PROBLEM_PROBE_CRASHED,
		"the probe crashed in the runtime and %s%s%s; run 'gpuinfod --probe' to see "
		"more, and check that the runtime suits the driver",
		how.message, *errors ? ", after saying: " : "", line ? line + 1 : errors);
}

/* Returns the inventory, or else sets *problem. */
static json_t *read_output(struct probe_run *run, json_t **problem)
{
	json_t *json = json_loadb(buffer_text(&run->output), run->output.len, 0, NULL), *item;
	struct inventory *inventory;
	struct error err;
	size_t i;

	if (inventory_new(json, &inventory, &err) < 0) {
		*problem = problem_new(PROBLEM_PROBE_GARBLED,
				       "the probe printed no inventory; run "
				       "'gpuinfod --probe' to see what it does");
		return NULL;
	}
	json_array_foreach(inventory->problems, i, item)
		if (!*problem && problem_has_trait(json_get_text(item, "code"), IS_PROBE_FAILURE) &&
		    !json_is(item, "code", PROBLEM_NO_DRIVER) && json_get_text(item, "message"))
			*problem = json_incref(item);
	json = *problem ? NULL : json_incref(json);
	inventory_unref(inventory);
	return json;
}

static void finish_if_over(struct probe_run *run)
{
	json_t *inventory = NULL, *problem = NULL;
	struct prober *prober = run->prober;

	if (!run->exited || !run->output_ended)
		return;
	close_run(run);
	if (run->reported)
		return;
	if (run->status || run->signal)
		problem = describe_death(run);
	else
		inventory = read_output(run, &problem);
	buffer_free(&run->output);
	prober->on_result(prober->data, inventory, problem);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buf)
{
	struct probe_run *run = handle->data;
	struct buffer *into = handle == (uv_handle_t *)&run->out ? &run->output : &run->last_errors;

	*buf = uv_buf_init(buffer_reserve(into, suggested), (unsigned int)suggested);
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *buf UNUSED)
{
	struct probe_run *run = stream->data;
	bool is_output = stream == (uv_stream_t *)&run->out;

	if (len < 0) {
		uv_read_stop(stream);
		run->output_ended |= is_output;
		finish_if_over(run);
		return;
	}
	(is_output ? &run->output : &run->last_errors)->len += (size_t)len;
	run->error_bytes += is_output ? 0 : (size_t)len;
	if (run->last_errors.len > STDERR_KEPT_BYTES)
		buffer_consume(&run->last_errors, run->last_errors.len - STDERR_KEPT_BYTES);
	if (run->output.len > OUTPUT_BYTES_MAX || run->error_bytes > STDERR_BYTES_MAX)
		abandon(run,
			problem_new(PROBLEM_PROBE_GARBLED,
				    "the probe printed without end, and was killed; run 'gpuinfod "
				    "--probe | head' to see what"));
}

static void on_child_exit(uv_process_t *process, int64_t status, int signal)
{
	struct probe_run *run = process->data;

	/* A helper that is left would hold the pipes open, and perhaps /dev/kfd. */
	kill_group(run);
	run->exited = true;
	run->status = status;
	run->signal = signal;
	finish_if_over(run);
}

static void on_deadline(uv_timer_t *timer)
{
	struct probe_run *run = timer->data;

	abandon(run,
		problem_new(PROBLEM_PROBE_TIMEOUT,
			    "the runtime hung for %g s, and the probe was killed; see dmesg for a "
			    "stuck GPU, which needs a reset or a reboot",
			    (double)run->prober->timeout_ms / 1000));
}

int prober_new(uv_loop_t *loop, uint64_t timeout_ms, prober_result_fn *on_result, void *data,
	       struct prober **out)
{
	struct prober *prober = xmalloc(sizeof(*prober));
	int r;

	*prober = (struct prober){ loop, timeout_ms, on_result, .data = data };
	/* Resolved now, since /proc/self/exe would point at a deleted file after an upgrade. */
	r = uv_exepath(prober->executable, &(size_t){ sizeof(prober->executable) });
	if (r < 0)
		free(prober);
	else
		*out = prober;
	return r;
}

bool prober_has_child(const struct prober *prober)
{
	return prober->run != NULL;
}

static int spawn(struct probe_run *run)
{
	uv_stdio_container_t stdio[] = {
		{ .flags = UV_IGNORE },
		{ UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&run->out },
		{ UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&run->errors },
	};
	uv_process_options_t options = {
		.exit_cb = on_child_exit,
		.file = run->prober->executable,
		.args = (char *[]){ run->prober->executable, "--probe", NULL },
		.flags = UV_PROCESS_DETACHED,
		.stdio_count = ARRAY_SIZE(stdio),
		.stdio = stdio,
	};

	return uv_spawn(run->prober->loop, &run->process, &options);
}

void prober_start(struct prober *prober)
{
	struct probe_run *run = xcalloc(1, sizeof(*run));
	int r;

	prober->run = run;
	run->prober = prober;
	run->handles = 4;
	uv_pipe_init(prober->loop, &run->out, false);
	uv_pipe_init(prober->loop, &run->errors, false);
	uv_timer_init(prober->loop, &run->deadline);
	run->process.data = run->out.data = run->errors.data = run->deadline.data = run;
	r = spawn(run);
	if (r < 0) {
		run->exited = true;
		abandon(run,
			problem_new(
				PROBLEM_PROBE_NOT_STARTED,
				"cannot run %s --probe: %s; check the file and the daemon's limits",
				prober->executable, uv_strerror(r)));
		return;
	}
	uv_read_start((uv_stream_t *)&run->out, on_alloc, on_read);
	uv_read_start((uv_stream_t *)&run->errors, on_alloc, on_read);
	uv_timer_start(&run->deadline, on_deadline, prober->timeout_ms, 0);
}

static void on_reap_timeout(uv_timer_t *timer)
{
	close_run(timer->data);
}

void prober_close(struct prober *prober)
{
	if (prober->run)
		abandon(prober->run, NULL);
	if (prober->run) {
		prober->run->prober = NULL;
		uv_timer_start(&prober->run->deadline, on_reap_timeout, REAP_WAIT_MS, 0);
	}
	free(prober);
}
