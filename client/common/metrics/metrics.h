/* The node as Prometheus text, for gpuinfo-exporter and `gpuinfo-cli export prometheus`. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <gpuinfo.h>
#include <jansson.h>

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* What is kept between scrapes: the text that holds for one generation. Zeroed at first. */
struct metrics {
	struct buffer generation;
	struct buffer inventory;
};

/*
 * Asks the daemon, which reads every sensor afresh, and adds the metrics to @out. If that fails,
 * it adds only "gpuinfo_up 0" and returns a negative errno.
 */
int metrics_collect(struct metrics *metrics, struct gpuinfo_client *client, struct buffer *out,
		    struct error *err);
void metrics_free(struct metrics *metrics);

/* Adds "gpuinfo_up 0", for a caller that could not even connect. */
void metrics_add_down(struct buffer *out);

/* Adds what a whole saved inventory tells: no readings, and no gpuinfo_up. Fails with -EBADMSG. */
int metrics_from_inventory(json_t *saved, struct buffer *out, struct error *err);
