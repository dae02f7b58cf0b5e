#include "daemon/probe/probe.h"
#include "daemon/server/listener.h"
#include "daemon/service.h"
#include "proto/util/alloc.h"
#include "proto/util/log.h"
#include "proto/util/options.h"
#include "proto/util/standard-fds.h"
#include "proto/util/systemd.h"

#include <systemd/sd-daemon.h>

static struct {
	const char *socket;
	int64_t probe_timeout_ms, settle_ms;
	bool probe;
} settings = { .probe_timeout_ms = 60000, .settle_ms = 30000 };

static const struct option_spec options[] = {
	{ "socket", "PATH", "where to listen", .text = &settings.socket },
	{ "probe-timeout", "SECONDS", "how long the runtime may take (default 60)",
	  .seconds_ms = &settings.probe_timeout_ms },
	{ "settle", "SECONDS", "calm before a new GPU is probed (default 30)",
	  .seconds_ms = &settings.settle_ms },
	{ "probe", NULL, "ask the runtime, print the inventory and exit", .flag = &settings.probe },
	{ 0 },
};

static const int signal_numbers[] = { SIGHUP, SIGINT, SIGTERM };

static struct service service;
static uv_signal_t signals[ARRAY_SIZE(signal_numbers)];
static uv_timer_t watchdog;

static void on_signal(uv_signal_t *handle UNUSED, int number)
{
	if (number == SIGHUP) {
		log_info("reloading");
		node_reload(&service.node);
		return;
	}
	sd_notify(0, "STOPPING=1");
	service_close(&service);
	uv_close((uv_handle_t *)&watchdog, NULL);
	array_foreach(signal, signals)
		uv_close((uv_handle_t *)signal, NULL);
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

static int serve(uv_loop_t *loop, const struct listener *listener)
{
	struct node_config config = { (uint64_t)settings.probe_timeout_ms,
				      (uint64_t)settings.settle_ms, listener->path, NULL, NULL };
	uint64_t watchdog_ms = systemd_watchdog_interval_ms();
	int r = service_start(&service, loop, listener->fd, config);

	if (r < 0)
		return log_errno(r, "cannot find our own executable");
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		uv_signal_init(loop, &signals[i]);
		uv_signal_start(&signals[i], on_signal, signal_numbers[i]);
	}
	mask_signals(SIG_UNBLOCK);
	uv_timer_init(loop, &watchdog);
	if (watchdog_ms)
		uv_timer_start(&watchdog, on_watchdog, watchdog_ms, watchdog_ms);
	/* Ready at once: a client that comes during the first probe waits for it. */
	log_info("listening on %s", listener->path);
	sd_notify(0, "READY=1\nSTATUS=Probing");
	uv_run(loop, UV_RUN_DEFAULT);
	service_free(&service);
	return uv_loop_close(loop);
}

int main(int argc, char **argv)
{
	static const struct usage usage = {
		"gpuinfod", NULL, "Answer questions about this node's AMD GPUs.", { options }
	};
	struct listener listener;
	struct error err;
	uv_loop_t loop;
	int r;

	standard_fds_reserve();
	alloc_init();
	options_parse(&usage, argc, argv);
	if (settings.probe)
		probe_main();
	if (!settings.probe_timeout_ms) {
		log_error("--probe-timeout must be more than 0");
		return EXIT_USAGE;
	}
	signal(SIGPIPE, SIG_IGN);
	mask_signals(SIG_BLOCK);
	/* jansson seeds itself at first use, which must not be a race between threads. */
	json_object_seed(0);
	r = listener_open(&listener, socket_path(settings.socket), &err);
	if (r < 0) {
		log_error("%s", err.message);
		return r == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	}
	r = uv_loop_init(&loop);
	r = r < 0 ? log_errno(r, "cannot make an event loop") : serve(&loop, &listener);
	listener_close(&listener);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
