/* Saved inventories: files, folders of them, and streams that hold many. */
#pragma once

#include "proto/model/inventory.h"

struct saved_handler {
	/* @last says that no other host follows. Returning false stops the reading. */
	bool (*on_inventory)(struct inventory *inventory, bool last, void *data);
	/* A file or a document is bad. Reading goes on with the next. */
	void (*on_error)(const char *name, const char *cause, void *data);
	void *data;
};

/*
 * Reads an array of @paths, each of which is a file, a folder or "-". A host that comes twice is
 * passed on once. Returns false, after on_error(), if it came with inventories that differ: the one
 * that was passed on may be stale, so nothing that was learnt from it should be used.
 */
bool saved_read(const struct saved_handler *handler, const json_t *paths);

bool saved_is_folder(const char *path);
