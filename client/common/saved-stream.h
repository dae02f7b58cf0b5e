/* One file or pipe that holds saved inventories. */
#pragma once

#include "proto/model/inventory.h"

#include <stdio.h>

/* One inventory of GPUS_MAX GPUs, indented, is under 16 MiB. */
#define SAVED_BYTES_MAX (32 << 20)
/* Every inventory begins so, as gpuinfo writes it. */
#define SAVED_START "{\"schema\":"

struct stream_handler {
	/* @line is its first, or its last if it came in pieces. Return false to stop reading. */
	bool (*on_inventory)(struct inventory *inventory, size_t line, void *data);
	/* A document is bad, or a host gave none. Reading goes on with the next. */
	void (*on_error)(const char *cause, void *data);
	void *data;
};

void saved_stream_read(FILE *file, const struct stream_handler *handler);
