/*
 * The file beside the socket that holds the memory. That folder is in RAM, so the memory can be
 * saved before anyone hears of a change, whatever becomes of the history's disk.
 */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>

/*
 * Sets *memory to what the file holds, or to NULL if there is none or it is of another boot. A file
 * that cannot be used is set aside, and gives a negative errno with its name and the cause.
 */
int state_file_load(const char *path, const char *boot_id, json_t **memory, struct error *err);

/* The same for the file's text. */
int state_file_parse(const char *text, size_t len, const char *boot_id, json_t **memory,
		     struct error *err);

/* Returns 0 or a negative errno. */
int state_file_save(const char *path, const json_t *memory);
