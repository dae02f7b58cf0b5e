#include "client/top/feed.h"

#include "client/common/source.h"
#include "client/common/status-columns.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/times.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define FIELDS                                                                                     \
	STATUS_COLUMN_FIELDS ",pci_address,product_name,partition_busy_percent,throttle.percent"
/* Readings that another client asked for will do, unless the last round has shown them. */
#define MAX_AGE_MS 500

struct feed {
	const struct cli *cli;
	int64_t interval_ms;
	int ready_fd;
	struct snapshot *_Atomic newest;
	atomic_int users; /* the caller and the thread */
};

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	json_decref(snapshot->status);
	json_decref(snapshot->health);
	json_decref(snapshot->processes);
	free(snapshot);
}

/* Health is asked for after the readings, so that the verdict has taken them into account. */
static struct snapshot *ask(const struct feed *feed)
{
	json_int_t max_age_ms = MIN(feed->interval_ms / 2, MAX_AGE_MS);
	json_t *params = json_pack("{ss sI}", "fields", FIELDS, "max_age_ms", max_age_ms);
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
	struct error *err = &snapshot->error;

	snapshot->asked_ms = clock_now_ms();
	snapshot->time_ms = time_now_ms();
	snapshot->code = source_call(feed->cli, "status", params, &snapshot->status, err);
	json_object_del(params, "fields");
	if (snapshot->code == 0)
		snapshot->code = source_call(feed->cli, "health", NULL, &snapshot->health, err);
	if (snapshot->code == 0)
		source_call(feed->cli, "processes", params, &snapshot->processes, err);
	json_decref(params);
	return snapshot;
}

void feed_close(struct feed *feed)
{
	if (atomic_fetch_sub(&feed->users, 1) > 1)
		return;
	snapshot_free(feed->newest);
	close(feed->ready_fd);
	free(feed);
}

/* Rounds begin at whole multiples of the interval, so that each has one place in the graphs. */
static void *run(void *data)
{
	struct feed *feed = data;

	while (feed->users > 1) {
		struct snapshot *snapshot = ask(feed);
		int64_t next_ms = (snapshot->asked_ms / feed->interval_ms + 1) * feed->interval_ms;
		int64_t wait_ms = next_ms - clock_now_ms();

		snapshot_free(atomic_exchange(&feed->newest, snapshot));
		eventfd_write(feed->ready_fd, 1);
		poll(NULL, 0, (int)MAX(wait_ms, 0));
	}
	feed_close(feed);
	return NULL;
}

int feed_new(const struct cli *cli, int64_t interval_ms, struct feed **out, struct error *err)
{
	struct feed *feed = xmalloc(sizeof(*feed));
	pthread_t thread = { 0 };
	int r;

	*feed = (struct feed){ cli, interval_ms, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), NULL, 2 };
	r = feed->ready_fd < 0 ? errno : pthread_create(&thread, NULL, run, feed);
	if (r) {
		feed->users = 1;
		feed_close(feed);
		return error_set(err, -EIO, "cannot start a thread: %s", strerror(r));
	}
	pthread_detach(thread);
	*out = feed;
	return 0;
}

int feed_get_fd(const struct feed *feed)
{
	return feed->ready_fd;
}

struct snapshot *feed_take(struct feed *feed)
{
	eventfd_t ignored;

	eventfd_read(feed->ready_fd, &ignored);
	return atomic_exchange(&feed->newest, NULL);
}
