#include "daemon/probe/probe.h"
#include "daemon/server/listener.h"
#include "daemon/service/service.h"
#include "proto/util/alloc.h"
#include "proto/util/log.h"
#include "proto/util/options.h"
#include "proto/util/standard-fds.h"
#include "proto/util/systemd.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* Shorter periods are for tests. With longer ones, a fault would go unseen for hours. */
#define PERIOD_MIN_MS 10
#define PERIOD_MAX_MS 600000

static struct service_settings settings = { .probe_timeout_ms = 60000,
					    .settle_ms = 30000,
					    .period_ms = 5000 };
static const char *socket_option, *state_dir;
static bool only_probe, only_check_config;

static const struct option_spec options[] = {
	{ "socket", "PATH", "where to listen", .text = &socket_option },
	{ "config", "FILE", "the settings; see gpuinfod.conf(5)", .text = &settings.config_path },
	{ "state-dir", "DIR", "where to keep the history", .text = &state_dir },
	{ "interval", "SECONDS", "the sampler's period (default 5)",
	  .seconds_ms = &settings.period_ms },
	{ "probe-timeout", "SECONDS", "how long the runtime may take (default 60)",
	  .seconds_ms = &settings.probe_timeout_ms },
	{ "settle", "SECONDS", "calm before a new GPU is probed (default 30)",
	  .seconds_ms = &settings.settle_ms },
	{ "check-config", NULL, "test the settings and exit", .flag = &only_check_config },
	{ "probe", NULL, "ask the runtime, print the inventory and exit", .flag = &only_probe },
	{ "private", NULL, "serve only standard input, and keep nothing",
	  .flag = &settings.is_private },
	{ "no-runtime", NULL, "with --private, read only the driver's files",
	  .flag = &settings.no_runtime },
	{ 0 },
};

static const int signal_numbers[] = { SIGHUP, SIGINT, SIGTERM };

static struct service *service;
static uv_signal_t signals[ARRAY_SIZE(signal_numbers)];
static uv_timer_t watchdog;
static uv_poll_t only_client; /* of a private daemon */

static void stop(void)
{
	sd_notify(0, "STOPPING=1");
	service_close(service);
	uv_close((uv_handle_t *)&watchdog, NULL);
	array_foreach(signal, signals)
		uv_close((uv_handle_t *)signal, NULL);
	if (settings.is_private)
		uv_close((uv_handle_t *)&only_client, NULL);
}

static void on_client_gone(uv_poll_t *poll UNUSED, int status UNUSED, int events UNUSED)
{
	stop();
}

static void on_signal(uv_signal_t *handle UNUSED, int number)
{
	if (number == SIGHUP) {
		log_info("reloading");
		service_reload(service);
	} else {
		stop();
	}
}

/* A signal that comes once the socket is there, and before its handler is, has to wait. */
static void mask_signals(int how)
{
	sigset_t set;

	sigemptyset(&set);
	array_foreach(number, signal_numbers)
		sigaddset(&set, *number);
	pthread_sigmask(how, &set, NULL);
}

static void on_watchdog(uv_timer_t *timer UNUSED)
{
	sd_notify(0, "WATCHDOG=1");
}

/* Beside the socket, the history bears its name, since other sockets may share the folder. */
static void name_history(const char *socket, struct buffer *path)
{
	const char *folder = state_dir ? state_dir : getenv("STATE_DIRECTORY");

	/* systemd puts a colon between folders, if a unit has several. */
	if (folder && *folder)
		buffer_printf(path, "%.*s/history.db", (int)strcspn(folder, state_dir ? "" : ":"),
			      folder);
	else
		buffer_printf(path, "%s.history.db", socket);
}

static void watch_surroundings(uv_loop_t *loop)
{
	uint64_t watchdog_ms = systemd_watchdog_interval_ms();

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		uv_signal_init(loop, &signals[i]);
		uv_signal_start(&signals[i], on_signal, signal_numbers[i]);
	}
	mask_signals(SIG_UNBLOCK);
	uv_timer_init(loop, &watchdog);
	if (watchdog_ms)
		uv_timer_start(&watchdog, on_watchdog, watchdog_ms, watchdog_ms);
	if (settings.is_private) {
		uv_poll_init(loop, &only_client, STDIN_FILENO);
		uv_poll_start(&only_client, UV_DISCONNECT, on_client_gone);
	}
}

/* Takes @config. @socket is the path of the listener, or NULL for a private daemon. */
static int run_loop(const char *socket, struct config *config)
{
	uv_loop_t loop;
	int r = uv_loop_init(&loop);

	if (r < 0) {
		config_free(config);
		return log_errno(r, "cannot make an event loop");
	}
	r = service_new(&loop, &settings, config, &service);
	if (r < 0)
		return log_errno(r, "cannot find our own executable");
	watch_surroundings(&loop);
	/* Ready at once: a client that comes during the first probe waits for it. */
	if (socket)
		log_info("listening on %s", socket);
	sd_notify(0, "READY=1\nSTATUS=Probing");
	uv_run(&loop, UV_RUN_DEFAULT);
	return uv_loop_close(&loop);
}

/* This and the next take @config, and return the exit code. */
static int serve_node(struct config *config)
{
	struct buffer state_path = { 0 }, history_path = { 0 };
	struct listener listener;
	struct error err;
	int r = listener_open(&listener, socket_path(socket_option), &err);

	if (r < 0) {
		log_error("%s", err.message);
		config_free(config);
		return r == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	}
	buffer_printf(&state_path, "%s.seen", listener.path);
	name_history(listener.path, &history_path);
	settings.state_path = buffer_text(&state_path);
	settings.history_path = buffer_text(&history_path);
	settings.socket_fd = listener.fd;
	r = run_loop(listener.path, config);
	buffer_free(&state_path);
	buffer_free(&history_path);
	listener_close(&listener);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int serve_privately(struct config *config)
{
	/* The command may be part of a unit, for which we must not speak to systemd. */
	unsetenv("NOTIFY_SOCKET");
	/* A runtime that crashes must leave no file in the user's folder. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	settings.socket_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return run_loop(NULL, config) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The site's settings are about the whole node and its past, so they do not apply. */
static int make_private_config(struct config **config, struct error *err)
{
	if (sd_is_socket(STDIN_FILENO, AF_UNIX, SOCK_STREAM, 0) <= 0)
		return error_set(err, -EINVAL, "--private needs a Unix socket as standard input");
	if (socket_option || state_dir || settings.config_path)
		return error_set(err, -EINVAL,
				 "--private does not go with --socket, --state-dir or --config");
	*config = config_new();
	return 0;
}

static int read_settings(struct config **config, struct error *err)
{
	if (!settings.probe_timeout_ms)
		return error_set(err, -EINVAL, "--probe-timeout must be more than 0");
	if (settings.period_ms < PERIOD_MIN_MS || settings.period_ms > PERIOD_MAX_MS)
		return error_set(err, -EINVAL, "--interval must be from %g to %d seconds",
				 PERIOD_MIN_MS / 1e3, PERIOD_MAX_MS / 1000);
	if (settings.is_private)
		return make_private_config(config, err);
	if (settings.no_runtime)
		return error_set(err, -EINVAL, "--no-runtime needs --private");
	return config_load(settings.config_path, config, err);
}

int main(int argc, char **argv)
{
	static const struct usage usage = {
		"gpuinfod", NULL, "Answer questions about this node's AMD GPUs.", { options }
	};
	struct config *config;
	struct error err;

	standard_fds_reserve();
	alloc_init();
	options_parse(&usage, argc, argv);
	if (only_probe)
		probe_main();
	if (read_settings(&config, &err) < 0) {
		log_error("%s", err.message);
		return EXIT_USAGE;
	}
	if (only_check_config) {
		config_free(config);
		return EXIT_SUCCESS;
	}
	signal(SIGPIPE, SIG_IGN);
	/* A limit on the size of files must only make the history fail, as a full disk does. */
	signal(SIGXFSZ, SIG_IGN);
	mask_signals(SIG_BLOCK);
	/* jansson seeds itself at first use, which must not be a race between threads. */
	json_object_seed(0);
	/* Each GPU has a thread, and an arena for each would take several megabytes in all. */
	mallopt(M_ARENA_MAX, 2);
	return settings.is_private ? serve_privately(config) : serve_node(config);
}
