/* Saved inventories: files, folders of them, and streams that hold many. */
#pragma once

#include "proto/model/inventory.h"

#include <stdio.h>

/* One inventory of GPUS_MAX GPUs, indented, is under 16 MiB. */
#define SAVED_BYTES_MAX (32 << 20)

struct saved_reader {
	/* @last says that nothing follows in the file. Returning false stops the reading. */
	bool (*on_inventory)(struct inventory *inventory, bool last, void *data);
	/* A file or a document is bad. Reading goes on with the next. */
	void (*on_error)(const char *name, const char *cause, void *data);
	void *data;
};

/* These return false if the reader asked to stop. Memory holds one inventory at a time. */
bool saved_read_stream(const struct saved_reader *reader, FILE *file, const char *name);

/* @path is a file, a folder or "-". */
bool saved_read_path(const struct saved_reader *reader, const char *path);
bool saved_is_folder(const char *path);
