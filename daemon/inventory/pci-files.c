#include "daemon/inventory/pci-files.h"

#include "daemon/inventory/card-facts.h"
#include "daemon/inventory/nics.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEADLINE_S 1

struct facts_read {
	struct facts_read *next;
	char address[32];
	pthread_t thread;
	sem_t ended;
	bool overdue, starved;
	bool again; /* whether something failed that is worth reading again */
	json_t *values;
};

/* Reads that have not been joined. One that is stuck stays here, and its card gets no second. */
static struct facts_read *reads;

static void *read_files(void *data)
{
	struct facts_read *read = data;

	read->again = card_facts_read(read->address, read->values);
	read->starved = sysfs_was_starved();
	sem_post(&read->ended);
	return NULL;
}

static void free_read(struct facts_read *read)
{
	json_decref(read->values);
	sem_destroy(&read->ended);
	free(read);
}

static void start_read(const char *address)
{
	struct facts_read *read;

	for (read = reads; read; read = read->next)
		if (!strcmp(read->address, address))
			return;
	read = xcalloc(1, sizeof(*read));
	read->values = json_object();
	sem_init(&read->ended, 0, 0);
	snprintf(read->address, sizeof(read->address), "%s", address);
	if (pthread_create(&read->thread, NULL, read_files, read)) {
		sysfs_note_starved();
		free_read(read);
		return;
	}
	read->next = reads;
	reads = read;
}

/*
 * Joins the thread if it ends by @deadline, on the monotonic clock. An overdue one is not waited
 * for. pthread_clockjoin_np() would do the same, but ThreadSanitizer does not know it.
 */
static bool join_read(struct facts_read *read, const struct timespec *deadline)
{
	int r;

	do
		r = read->overdue ? sem_trywait(&read->ended)
				  : sem_clockwait(&read->ended, CLOCK_MONOTONIC, deadline);
	while (r < 0 && errno == EINTR);
	return r == 0 && pthread_join(read->thread, NULL) == 0;
}

/*
 * Joins the reads that end by @deadline, and returns how many of them lack nothing. What an
 * overdue one found is too old to use.
 */
static size_t collect(json_t *by_address, const struct timespec *deadline)
{
	size_t complete = 0;

	for (struct facts_read **link = &reads, *read; (read = *link);) {
		if (!join_read(read, deadline)) {
			read->overdue = true;
			link = &read->next;
			continue;
		}
		if (!read->overdue) {
			json_object_update(json_object_get(by_address, read->address),
					   read->values);
			complete += !read->again;
		}
		if (!read->overdue && read->starved)
			sysfs_note_starved();
		*link = read->next;
		free_read(read);
	}
	return complete;
}

bool pci_files_read(json_t *by_address)
{
	json_t *nics = nics_list(), *values;
	struct timespec deadline = { 0 };
	const char *address;
	size_t complete;

	collect(by_address, &deadline);
	json_object_foreach(by_address, address, values) {
		json_put(values, "nearest_nics", nics_find_nearest(nics, address));
		start_read(address);
	}
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += DEADLINE_S;
	complete = collect(by_address, &deadline);
	json_decref(nics);
	return complete < json_object_size(by_address);
}
