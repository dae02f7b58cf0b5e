#include "client/common/private-daemon.h"

#include "client/common/cli.h"
#include "proto/model/selection.h"
#include "proto/model/where.h"
#include "proto/util/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The daemon itself waits a second for a probe that is stuck in the kernel. */
#define EXIT_WAIT_MS 2000
#define EXIT_POLL_US 100

static struct gpuinfo_client *client;
static bool has_runtime;

/* top asks from one thread and exits from another, so the lock guards these two. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t daemon_pid;
static bool exiting;

static bool status_needs_runtime(const json_t *params)
{
	struct selection selection;
	struct error ignored;
	struct where where;
	bool needs = json_object_get(params, "caller") != NULL;

	if (where_init(&where, status_fields, params, &ignored) == 0)
		needs |= where_uses(&where, field_needs_runtime);
	where_free(&where);
	if (selection_parse(&selection, status_fields, params, &ignored) == 0)
		for (size_t i = 0; i < selection.count; i++)
			needs |= field_needs_runtime(selection.items[i].table,
						     selection.items[i].field);
	return needs;
}

/* Starting the runtime takes long and wakes the GPUs, and the driver's files often tell enough. */
static bool needs_runtime(const char *method, const json_t *params)
{
	if (!strcmp(method, "status"))
		return status_needs_runtime(params);
	return strcmp(method, "processes") != 0;
}

static void end_daemon(void)
{
	int64_t deadline_ms = clock_now_ms() + EXIT_WAIT_MS;
	pid_t pid = daemon_pid;

	daemon_pid = 0;
	if (!pid || waitpid(pid, NULL, WNOHANG) != 0)
		return;
	kill(pid, SIGTERM);
	while (waitpid(pid, NULL, WNOHANG) == 0 && clock_now_ms() < deadline_ms)
		usleep(EXIT_POLL_US);
}

/* The daemon would notice by itself that we have gone, but the caller must find nothing left. */
static void end_daemon_for_good(void)
{
	pthread_mutex_lock(&lock);
	exiting = true;
	end_daemon();
	pthread_mutex_unlock(&lock);
}

/*
 * In a session of its own, the daemon gets none of the terminal's signals, which are ours to act
 * on. It does not share our outputs, so that one that is stuck cannot hold up their reader.
 */
static int spawn(char *path, int socket_fd, pid_t *pid)
{
	char *argv[] = { path, "--private", has_runtime ? NULL : "--no-runtime", NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	int error;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, socket_fd, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	error = posix_spawn(pid, path, &files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return -error;
}

static int start_daemon(char *path)
{
	static bool ends_at_exit;
	int ends[2], r;
	pid_t pid;

	/* This fails once another thread's exit() has run the handlers. */
	if (!ends_at_exit)
		ends_at_exit = atexit(end_daemon_for_good) == 0;
	if (exiting || !ends_at_exit)
		return -ECANCELED;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return -errno;
	r = spawn(path, ends[1], &pid);
	close(ends[1]);
	if (r < 0) {
		close(ends[0]);
		return r;
	}
	daemon_pid = pid;
	return gpuinfo_client_adopt(ends[0], &client);
}

static int restart_daemon(struct error *err)
{
	char path[PATH_MAX];
	int r = cli_name_beside("gpuinfod", path);

	gpuinfo_client_close(client);
	client = NULL;
	pthread_mutex_lock(&lock);
	end_daemon();
	if (r == 0)
		r = start_daemon(path);
	pthread_mutex_unlock(&lock);
	if (r == 0)
		return 0;
	return error_set(err, -ENOTCONN, "cannot run %s in its place: %s; install gpuinfod", path,
			 strerror(-r));
}

int private_daemon_connect(const char *method, const json_t *params, struct gpuinfo_client **out,
			   struct error *err)
{
	bool lacks_runtime = !has_runtime && needs_runtime(method, params);
	int r = 0;

	has_runtime |= lacks_runtime;
	if (!client || gpuinfo_client_get_fd(client) < 0 || lacks_runtime)
		r = restart_daemon(err);
	*out = client;
	return r;
}
