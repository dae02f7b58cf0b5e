/* The node's current inventory, and the rules for when the runtime is asked again. */
#pragma once

#include "daemon/inventory/scanner.h"
#include "daemon/inventory/seen.h"
#include "daemon/probe/prober.h"
#include "proto/model/inventory.h"

struct node_config {
	uint64_t probe_timeout_ms;
	uint64_t settle_ms;
	const char *socket_path;
	void (*on_change)(void *data); /* node->inventory is new */
	void *data;
};

struct node {
	struct inventory *inventory; /* NULL until the first probe has ended */
	struct {
		uint64_t started, failed, last_duration_ms;
	} probes;

	struct node_config config;
	struct scanner scanner;
	struct prober prober;
	struct seen seen;
	uv_timer_t timer;
	json_t *instance;
	struct scan *scan;
	const char *trouble;	   /* the scanner's, as last published */
	json_t *earlier, *failure; /* see struct knowledge */
	json_t *tried, *trying;

	/* Times on the loop's clock. */
	uint64_t changed_at, probe_started_at;
	uint64_t retry_at, back_off_ms;
	uint64_t grace_until; /* for a GPU that the driver may bring back; 0 if there is none */
	bool reload_asked;    /* and the scan for it has yet to come */
	bool probe_asked;
	bool has_new_gpu;
};

int node_start(struct node *node, uv_loop_t *loop, const struct node_config *config);

/* For SIGHUP: reads the list of seen GPUs and sysfs again, and probes at once. */
void node_reload(struct node *node);

/* Call node_free() once the loop has run out. */
void node_close(struct node *node);
void node_free(struct node *node);
