/* The daemon's methods: ties the server to the node's inventory and its live readings. */
#pragma once

#include "daemon/inventory/node.h"
#include "daemon/monitor/monitor.h"
#include "daemon/server/server.h"

struct service {
	struct node node;
	struct monitor monitor;
	struct server *server;
	json_t *whole_query; /* the result of a query without params, whose text is cached */

	/* For subscribers. */
	uv_timer_t poll_timer;
	json_t *state; /* as last announced */
	bool inventory_changed;

	json_t *logged_problems;
};

/* The service fills in @config's callback. */
int service_start(struct service *service, uv_loop_t *loop, int listener_fd,
		  struct node_config config);

/* Call service_free() once the loop has run out. */
void service_close(struct service *service);
void service_free(struct service *service);
