/*
 * Reads all GPUs' sensors in rounds: one in each period, and more when a client wants fresher
 * readings. Each physical GPU has a worker of its own, so one that hangs costs one thread, once,
 * and the others' readings still come.
 */
#pragma once

#include "daemon/monitor/observation.h"
#include "proto/method/method.h"

#include <uv.h>

struct sampler;

struct sampler_ops {
	void (*on_observation)(void *data, const struct observation *observation);
	/* A round has ended, or a late sample has come. @periodic is true once in each period. */
	void (*on_round)(void *data, bool periodic);
};

struct sampler *sampler_new(uv_loop_t *loop, uint64_t period_ms, const struct sampler_ops *ops,
			    void *data);
void sampler_close(struct sampler *sampler);

/* Says which GPUs there are, and keeps a reference. A new GPU is read at once. */
void sampler_set_inventory(struct sampler *sampler, struct inventory *inventory);

/* Whether each GPU has been observed since it came. If not, on_round() will soon be called. */
bool sampler_has_observed_all(const struct sampler *sampler);

/* Whether the readings were begun at @not_before_us or later. If not, a round is under way. */
bool sampler_refresh(struct sampler *sampler, int64_t not_before_us);

/* The latest readings, which are valid until the event loop goes on. */
struct live sampler_live(struct sampler *sampler);
