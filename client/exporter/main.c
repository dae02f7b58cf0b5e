#include "client/exporter/http.h"
#include "client/exporter/listen.h"
#include "client/exporter/scrape.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/log.h"
#include "proto/util/options.h"
#include "proto/util/standard-fds.h"
#include "proto/util/systemd.h"
#include "proto/wire/protocol.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>

#define LISTEN_DEFAULT "127.0.0.1:9496"
#define IDLE_TIMEOUT_MAX_S 86400

static struct {
	const char *listen, *socket;
	int64_t idle_timeout_s;
} settings = { .listen = LISTEN_DEFAULT, .idle_timeout_s = 20 };

static const struct option_spec options[] = {
	{ "listen", "HOST:PORT", "where to serve (default " LISTEN_DEFAULT ")",
	  .text = &settings.listen },
	{ "socket", "PATH", "the daemon's socket", .text = &settings.socket },
	{ "idle-timeout", "SECONDS", "close a silent connection after (default 20)",
	  .count = &settings.idle_timeout_s },
	{ 0 },
};

/* Returns the time until that is due again, or -1 if systemd has no watchdog for us. */
static int notify_watchdog(void)
{
	static int64_t due_ms;
	int64_t interval_ms = (int64_t)systemd_watchdog_interval_ms(), now_ms = clock_now_ms();

	if (!interval_ms)
		return -1;
	if (now_ms >= due_ms) {
		sd_notify(0, "WATCHDOG=1");
		due_ms = now_ms + MIN(interval_ms, INT_MAX);
	}
	return (int)(due_ms - now_ms);
}

static void write_metrics(struct buffer *out, void *scraper)
{
	/* One pass of the loop can hold a slow scrape for each connection. */
	notify_watchdog();
	scraper_run(scraper, out);
}

static void run_until_signal(struct http *http, int signal_fd)
{
	struct pollfd fds[] = { { signal_fd, POLLIN, 0 }, { http_get_fd(http), POLLIN, 0 } };

	while (!fds[0].revents) {
		unsigned int watchdog_ms, http_ms; /* unsigned, so that -1 is the longest */

		http_run(http);
		watchdog_ms = (unsigned int)notify_watchdog();
		http_ms = (unsigned int)http_get_timeout_ms(http);
		poll(fds, ARRAY_SIZE(fds), (int)MIN(watchdog_ms, http_ms));
	}
}

static int open_signals(void)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static int serve(int listener_fd, const char *socket, struct error *err)
{
	struct scraper *scraper = scraper_new(socket);
	int signal_fd = open_signals();
	struct http *http = NULL;

	if (signal_fd >= 0)
		http = http_new(listener_fd, (unsigned int)settings.idle_timeout_s, write_metrics,
				scraper);
	if (!http) {
		error_format(err, "cannot start the web server: %s", strerror(errno));
		scraper_free(scraper);
		return -EIO;
	}
	listen_log(listener_fd);
	sd_notifyf(0, "READY=1\nSTATUS=Serving the metrics of %s", socket);
	run_until_signal(http, signal_fd);
	sd_notify(0, "STOPPING=1");
	http_free(http);
	scraper_free(scraper);
	return 0;
}

static int run(struct error *err)
{
	const char *socket = socket_path(settings.socket);
	int fd = systemd_take_socket();

	if (strlen(socket) > SOCKET_PATH_MAX)
		return error_set(err, -EINVAL, SOCKET_TOO_LONG, strlen(socket), SOCKET_PATH_MAX);
	if (!settings.idle_timeout_s || settings.idle_timeout_s > IDLE_TIMEOUT_MAX_S)
		return error_set(err, -EINVAL, "--idle-timeout must be from 1 to %d",
				 IDLE_TIMEOUT_MAX_S);
	if (fd == -EPROTOTYPE)
		return error_set(err, fd, "the socket unit needs one ListenStream= and Accept=no");
	if (fd < 0)
		fd = listen_open(settings.listen, err);
	return fd < 0 ? fd : serve(fd, socket, err);
}

int main(int argc, char **argv)
{
	static const struct usage usage = {
		"gpuinfo-exporter", NULL, "Serve the node's GPUs to Prometheus.", { options }
	};
	struct error err;
	int r;

	standard_fds_reserve();
	alloc_init();
	options_parse(&usage, argc, argv);
	r = run(&err);
	if (r == 0)
		return EXIT_SUCCESS;
	log_error("%s", err.message);
	return r == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
}
