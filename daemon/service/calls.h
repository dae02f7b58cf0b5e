/* Answers requests: finds the method, waits for what it needs, and runs it. */
#pragma once

#include "daemon/inventory/node.h"
#include "daemon/monitor/sampler.h"
#include "daemon/service/publisher.h"
#include "daemon/store/store.h"

/* The parts of the daemon that a call may use. */
struct call_context {
	const struct node *node;
	struct sampler *sampler;
	struct store *store;
	const struct server *server;
	const struct publisher *publisher;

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

daemon_method_fn call_events, call_clear;

/*
 * For a method that asks the history: hangs @read, which is new, on the request. Then the method
 * returns what calls_finish_read() does, as often as it is called again.
 */
void calls_begin_read(struct request *request, struct store_read *read);
int calls_finish_read(const struct call_context *context, const struct request *request,
		      json_t **result, struct error *err);
