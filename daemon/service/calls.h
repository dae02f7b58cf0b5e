/* Answers requests: finds the method, waits for what it needs, and runs it. */
#pragma once

#include "daemon/inventory/node.h"
#include "daemon/monitor/jobs/tracker.h"
#include "daemon/monitor/sampler.h"
#include "daemon/service/publisher.h"
#include "daemon/store/store.h"

/* The parts of the daemon that a call may use. */
struct call_context {
	const struct node *node;
	struct sampler *sampler;
	struct tracker *tracker;
	struct store *store; /* NULL in a private daemon */
	const struct server *server;
	const struct publisher *publisher;
	bool private_processes;

	/* Accepts the damage that @problems report, and publishes the result. */
	void (*clear)(void *data, const json_t *problems, uid_t uid);
	void *data;
};

/* As the answer() of struct handler. */
int calls_answer(const struct call_context *context, struct request *request, json_t **result,
		 struct error *err);

/* A method that needs more than an inventory, which the publisher has by the time that it runs. */
typedef int daemon_method_fn(const struct call_context *context, struct request *request,
			     json_t **result, struct error *err);

daemon_method_fn call_events, call_clear, call_processes, call_jobs;

/* Gives what the caller may know of others, borrowed. Returns 0, -EAGAIN or -ENODATA. */
int calls_await_permission(const struct call_context *context, struct request *request,
			   const struct permission **permission, struct error *err);

/*
 * Gives all processes, borrowed, from a new scan unless the request's max_age_ms allows an older
 * one. With @sampled, the sampler's last scan will do. Returns 0, -EAGAIN, -EINVAL or -ENODATA.
 */
int calls_await_processes(const struct call_context *context, const struct request *request,
			  bool sampled, const json_t **processes, struct error *err);

/*
 * For a method that asks the history: hangs @read, which is new, on the request. Then the method
 * returns what calls_finish_read() does, as often as it is called again.
 */
void calls_begin_read(struct request *request, struct store_read *read);
bool calls_has_begun_read(const struct request *request);
int calls_finish_read(const struct call_context *context, const struct request *request,
		      json_t **result, struct error *err);
