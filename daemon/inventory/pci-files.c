#include "daemon/inventory/pci-files.h"

#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEADLINE_S 1

struct card_read {
	struct card_read *next;
	char address[32];
	pthread_t thread;
	bool overdue, starved;
	json_t *values;
};

/* Reads that have not been joined. One that is stuck stays here, and its card gets no second. */
static struct card_read *reads;

static void *read_files(void *data)
{
	struct card_read *read = data;
	char path[PATH_MAX], text[SYSFS_PAGE];
	uint64_t number;

	for (const struct field *field = gpu_fields; field->key; field++) {
		if (!field->pci)
			continue;
		snprintf(path, sizeof(path), SYSFS_PCI_DEVICES "/%s/%s", read->address, field->pci);
		if (sysfs_read(AT_FDCWD, path, text, sizeof(text)) <= 0)
			continue;
		if (field->type == TYPE_TEXT && strcmp(text, "UNKNOWN") != 0)
			json_put(read->values, field->key, json_text(text));
		else if (field->type != TYPE_TEXT && text_to_u64(text, 10, &number))
			json_put(read->values, field->key, field_from_uint(field, number));
	}
	read->starved = sysfs_was_starved();
	return NULL;
}

static void free_read(struct card_read *read)
{
	json_decref(read->values);
	free(read);
}

static void start_read(const char *address)
{
	struct card_read *read;

	for (read = reads; read; read = read->next)
		if (!strcmp(read->address, address))
			return;
	read = xcalloc(1, sizeof(*read));
	read->values = json_object();
	snprintf(read->address, sizeof(read->address), "%s", address);
	if (pthread_create(&read->thread, NULL, read_files, read)) {
		sysfs_note_starved();
		free_read(read);
		return;
	}
	read->next = reads;
	reads = read;
}

/* Joins the reads that end by @deadline. What an overdue one found is too old to use. */
static void collect(json_t *by_address, const struct timespec *deadline)
{
	for (struct card_read **link = &reads, *read; (read = *link);) {
		if (read->overdue ? pthread_tryjoin_np(read->thread, NULL)
				  : pthread_timedjoin_np(read->thread, NULL, deadline)) {
			read->overdue = true;
			link = &read->next;
			continue;
		}
		if (!read->overdue)
			json_object_set(by_address, read->address, read->values);
		if (!read->overdue && read->starved)
			sysfs_note_starved();
		*link = read->next;
		free_read(read);
	}
}

void pci_files_read(json_t *by_address)
{
	struct timespec deadline = { 0 };
	const char *address;
	json_t *values;

	collect(by_address, &deadline);
	json_object_foreach(by_address, address, values)
		start_read(address);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += DEADLINE_S;
	collect(by_address, &deadline);
}
