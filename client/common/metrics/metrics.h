/* The node as Prometheus text, for gpuinfo-exporter and `gpuinfo-cli export prometheus`. */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"
#include "proto/model/inventory.h"
#include "proto/util/buffer.h"
#include "proto/util/error.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* A collector keeps the metrics of the inventory, so that it asks for each generation only once. */
struct metrics_collector;

struct metrics_collector *metrics_collector_new(void);
void metrics_collector_free(struct metrics_collector *collector); /* accepts NULL */

/*
 * Asks the daemon, which reads the sensors afresh, and adds the metrics to @out. If that fails, it
 * adds only "gpuinfo_up 0" and returns a negative errno.
 */
int metrics_collector_run(struct metrics_collector *collector, struct gpuinfo_client *client,
			  struct buffer *out, struct error *err);

/* Adds "gpuinfo_up 0", for a caller that could not even connect. */
void metrics_add_down(struct buffer *out);

/* Adds what a saved inventory tells, which includes neither readings nor gpuinfo_up. */
int metrics_add_saved(const struct inventory *inventory, struct buffer *out, struct error *err);
