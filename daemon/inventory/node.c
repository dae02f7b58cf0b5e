#include "daemon/inventory/node.h"

#include "daemon/inventory/merge.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <malloc.h>
#include <sys/param.h>

#define BACK_OFF_MIN_MS 5000
#define BACK_OFF_MAX_MS 600000
/* A GPU that is being repartitioned has no KFD node for a moment, and is not lost. */
#define REPARTITION_GRACE_MS 2000

static void schedule(struct node *node);

static uint64_t now(const struct node *node)
{
	return uv_now(node->timer.loop);
}

static bool awaits_driver(const struct node *node, const json_t *problem)
{
	const char *address = json_get_text(problem, "pci_address");

	return problem_is_error(problem) && address && json_object_get(node->scan->cards, address);
}

static void add_grace(const struct node *node, json_t *problems)
{
	const json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem) {
		if (!awaits_driver(node, problem))
			continue;
		json_array_insert_new(problems, 0,
				      problem_new(PROBLEM_PROBE_PENDING,
						  "the driver may be reloading or repartitioning a "
						  "GPU; try again shortly"));
		return;
	}
}

static json_t *build_inventory(struct node *node)
{
	struct knowledge knowledge = { node->earlier, node->failure, node->tried };
	json_t *json = merge_inventory(node->scan, &knowledge, node->instance);
	json_t *problems = json_object_get(json, "problems");

	node->has_new_gpu = problems_find(problems, PROBLEM_PROBE_PENDING) != NULL;
	if (node->scan->cards)
		seen_update(&node->seen, node->scan, problems);
	if (node->grace_until && !node->has_new_gpu)
		add_grace(node, problems);
	node->trouble = node->scanner.trouble;
	if (node->trouble)
		json_array_append_new(problems, problem_new(PROBLEM_SYSFS_UNREADABLE,
							    "the inventory may be out of date: %s",
							    node->trouble));
	return json;
}

/* Makes a new generation if anything has changed. */
static void publish(struct node *node)
{
	struct inventory *old = node->inventory, *fresh;
	json_int_t generation = old ? json_get_int(old->json, "generation", 0) : 0;
	struct error err;
	json_t *json;

	if (!node->tried)
		return;
	json = build_inventory(node);
	json_put(json, "generation", json_integer(generation));
	json_decref(node->earlier);
	if (old && json_equal(json, old->json)) {
		node->earlier = json_incref(old->json);
		json_decref(json);
		return;
	}
	json_put(json, "generation", json_integer(generation + 1));
	node->earlier = json_incref(json);
	if (inventory_new(json, &fresh, &err) < 0) {
		log_error("cannot use the new inventory: %s", err.message);
		return;
	}
	node->inventory = fresh;
	node->config.on_change(node->config.data);
	inventory_unref(old);
}

static void update(struct node *node)
{
	publish(node);
	malloc_trim(0);
	schedule(node);
}

static void on_probe_result(struct prober *prober, json_t *inventory, json_t *failure)
{
	struct node *node = prober->data;

	node->probes.last_duration_ms = now(node) - node->probe_started_at;
	node->probes.failed += failure != NULL;
	json_decref(node->tried);
	json_decref(node->failure);
	node->tried = node->trying;
	node->trying = NULL;
	node->failure = failure;
	node->back_off_ms =
		failure ? MIN(MAX(node->back_off_ms * 2, BACK_OFF_MIN_MS), BACK_OFF_MAX_MS) : 0;
	node->retry_at = now(node) + node->back_off_ms;
	/* A probe that found no driver has nothing to put in place of what is known. */
	if (json_object_get(inventory, "runtime")) {
		json_decref(node->earlier);
		node->earlier = json_incref(inventory);
	}
	json_decref(inventory);
	/* Should a GPU be left unexplained even so, the next probe must not follow at once. */
	node->retry_at =
		MAX(node->retry_at, now(node) + MIN(node->config.settle_ms + 100, BACK_OFF_MIN_MS));
	update(node);
}

/* When the next probe is due, or UINT64_MAX. */
static uint64_t probe_due_at(const struct node *node)
{
	uint64_t settled_at = node->changed_at ? node->changed_at + node->config.settle_ms : 0;
	bool changed_since = node->changed_at >= node->probe_started_at;

	if (node->prober.run || node->reload_asked)
		return UINT64_MAX;
	if (!node->tried || node->probe_asked)
		return 0;
	if (node->has_new_gpu)
		return changed_since ? settled_at : MAX(settled_at, node->retry_at);
	if (node->failure && json_array_size(node->scan->gpus))
		return MAX(settled_at, node->retry_at);
	return UINT64_MAX;
}

static void on_timer(uv_timer_t *timer)
{
	struct node *node = timer->data;

	if (node->grace_until && now(node) >= node->grace_until) {
		node->grace_until = 0;
		publish(node);
	}
	if (now(node) >= probe_due_at(node)) {
		node->probe_asked = false;
		node->probe_started_at = now(node);
		node->probes.started++;
		node->trying = merge_list_tried(node->scan);
		prober_start(&node->prober);
	}
	schedule(node);
}

static void schedule(struct node *node)
{
	uint64_t at = MIN(probe_due_at(node), node->grace_until ? node->grace_until : UINT64_MAX);

	if (at == UINT64_MAX)
		uv_timer_stop(&node->timer);
	else
		uv_timer_start(&node->timer, on_timer, at - MIN(at, now(node)), 0);
}

static void note_change(struct node *node, const struct scan *scan)
{
	bool reloading = !scan->has_topology || scan->driver_in_flux;
	uint64_t grace_ms =
		MIN(node->config.settle_ms, reloading ? UINT64_MAX : REPARTITION_GRACE_MS);

	node->changed_at = now(node);
	/* A GPU that is already known to be missing gets no second grace. */
	if (node->grace_until || json_array_size(scan->gpus) < json_array_size(node->scan->gpus))
		node->grace_until = now(node) + grace_ms;
}

static void on_tick(struct scanner *scanner, struct scan *scan)
{
	struct node *node = scanner->data;

	if (scan) {
		if (node->scan && node->scan->fingerprint != scan->fingerprint)
			note_change(node, scan);
		scan_free(node->scan);
		node->scan = scan;
	} else if (!node->scan && scanner->trouble) {
		node->scan = scan_new_empty();
	}
	if (!node->scan)
		return;
	node->reload_asked &= !scan && !scanner->trouble;
	if (scan || scanner->trouble != node->trouble)
		update(node);
	else
		schedule(node); /* a child that outlived its deadline may have gone since */
}

int node_start(struct node *node, uv_loop_t *loop, const struct node_config *config)
{
	int r;

	*node = (struct node){
		.config = *config,
		.scanner = { .on_tick = on_tick, .data = node },
		.prober = { .loop = loop, config->probe_timeout_ms, on_probe_result, node },
	};
	r = prober_init(&node->prober);
	if (r < 0)
		return r;
	node->instance = merge_new_instance();
	seen_init(&node->seen, config->socket_path);
	uv_timer_init(loop, &node->timer);
	node->timer.data = node;
	scanner_start(&node->scanner, loop);
	return 0;
}

void node_reload(struct node *node)
{
	seen_reload(&node->seen);
	node->reload_asked = node->probe_asked = true;
	scanner_force(&node->scanner);
}

void node_close(struct node *node)
{
	uv_close((uv_handle_t *)&node->timer, NULL);
	scanner_close(&node->scanner);
	prober_close(&node->prober);
}

void node_free(struct node *node)
{
	inventory_unref(node->inventory);
	seen_free(&node->seen);
	scan_free(node->scan);
	json_decref(node->instance);
	json_decref(node->earlier);
	json_decref(node->failure);
	json_decref(node->tried);
	json_decref(node->trying);
}
