/*
 * The physical GPUs seen since boot. They are kept in a file beside the socket, so that a restart
 * does not make a lost GPU look fine.
 */
#pragma once

#include "daemon/inventory/scan.h"

struct seen {
	char *path;
	char boot_id[40];
	json_t *addresses; /* an object, used as a set */
	bool warned;	   /* that the file cannot be written */
};

void seen_init(struct seen *seen, const char *socket_path);
void seen_free(struct seen *seen);

/* Reads the file again, which is how an admin's removal of a line takes effect. */
void seen_reload(struct seen *seen);

/* Remembers the GPUs of @scan, and appends a problem for each earlier one that is gone. */
void seen_update(struct seen *seen, const struct scan *scan, json_t *problems);
