#include "daemon/inventory/node.h"

#include "daemon/inventory/merge.h"
#include "daemon/inventory/probe-plan.h"
#include "daemon/inventory/scanner.h"
#include "daemon/probe/prober.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <malloc.h>
#include <sys/param.h>

struct node {
	node_change_fn *on_change;
	void *data;
	struct scanner *scanner;
	struct prober *prober;
	bool is_private, no_runtime;
	struct probe_plan plan;
	uv_timer_t probe_timer;

	json_t *instance;
	struct scan *scan;
	const char *trouble; /* the scanner's */
	struct probe_results results;
	struct survey survey;
	json_t *cards, *first_cards; /* the survey's */

	json_t *trying;	      /* becomes results.tried when the running probe ends */
	bool runtime_changed; /* since the last probe began */
	bool awaits_scan;     /* a reload has been asked for, and its scan has yet to come */
	bool needs_probe;

	uint64_t probes_started, probes_failed, probe_started_at, last_probe_ms;
};

static uint64_t now(const struct node *node)
{
	return uv_now(node->probe_timer.loop);
}

static void replace(json_t **slot, json_t *value)
{
	json_decref(*slot);
	*slot = value;
}

static prober_result_fn on_probe_result;

static void on_probe_timer(uv_timer_t *timer)
{
	struct node *node = timer->data;

	probe_plan_started(&node->plan);
	node->runtime_changed = false;
	node->probes_started++;
	node->probe_started_at = now(node);
	node->trying = node->scan ? merge_list_tried(node->scan) : NULL;
	/* Under WSL2, nothing but the runtime knows of the GPUs. */
	if (node->no_runtime && !(node->scan && node->scan->has_dxg))
		on_probe_result(
			node, NULL,
			problem_new(PROBLEM_RUNTIME_NOT_FOUND, "the runtime was not asked"));
	else
		prober_start(node->prober);
}

static void plan_next_probe(struct node *node)
{
	uint64_t at = probe_plan_due_at(&node->plan, node->needs_probe);

	if (at == PROBE_NEVER || node->awaits_scan || prober_has_child(node->prober))
		uv_timer_stop(&node->probe_timer);
	else
		uv_timer_start(&node->probe_timer, on_probe_timer, at - MIN(at, now(node)), 0);
}

static json_t *build_inventory(const struct node *node)
{
	json_t *json = merge_inventory(node->scan, &node->results, node->instance);

	if (node->trouble)
		json_array_append_new(json_object_get(json, "problems"),
				      problem_new(PROBLEM_SYSFS_UNREADABLE,
						  "the inventory may be out of date: %s",
						  node->trouble));
	return json;
}

static bool survey_is_current(const struct node *node, const json_t *inventory)
{
	const struct survey *survey = &node->survey;

	return survey->inventory && json_equal(inventory, survey->inventory->json) &&
	       json_equal(survey->cards, node->scan->cards) &&
	       survey->driver_loaded == node->scan->has_topology &&
	       survey->driver_in_flux == node->scan->driver_in_flux;
}

static void update_survey(struct node *node)
{
	struct inventory *old = node->survey.inventory, *fresh;
	json_t *json = build_inventory(node);

	node->needs_probe =
		problems_find(json_object_get(json, "problems"), PROBLEM_PROBE_PENDING) ||
		!merge_all_were_tried(node->scan, node->results.tried) ||
		(node->results.failure &&
		 (json_array_size(node->scan->gpus) || node->scan->has_dxg));
	if (survey_is_current(node, json)) {
		json_decref(json);
		return;
	}
	fresh = inventory_new_own(json);
	replace(&node->cards, json_incref(node->scan->cards));
	node->survey = (struct survey){ fresh, node->cards, node->first_cards,
					node->scan->has_topology, node->scan->driver_in_flux };
	node->on_change(node->data, &node->survey);
	inventory_unref(old);
}

/* What an earlier probe found is dropped, so that the verdict is what a restart would give. */
static bool confirm_failure(struct node *node)
{
	if (!node->results.report ||
	    !probe_plan_failure_is_confirmed(&node->plan, now(node),
					     prober_has_child(node->prober)))
		return false;
	replace(&node->results.report, NULL);
	node->results.outdated = false;
	return true;
}

static void update(struct node *node, bool changed)
{
	changed |= confirm_failure(node);
	if (changed && node->results.tried) {
		merge_forget_absent(&node->results, node->scan);
		update_survey(node);
		malloc_trim(0);
	}
	plan_next_probe(node);
}

static void on_probe_result(void *data, json_t *inventory, json_t *failure)
{
	const json_t *runtime = json_object_get(inventory, "runtime");
	struct node *node = data;

	probe_plan_ended(&node->plan, now(node), failure != NULL);
	node->last_probe_ms = now(node) - node->probe_started_at;
	node->probes_failed += failure != NULL;
	replace(&node->results.tried, node->trying);
	node->trying = NULL;
	replace(&node->results.failure, failure);
	if (!failure)
		node->results.outdated = node->runtime_changed;
	/* A probe that found no driver has nothing to put in place of what is known. */
	if (runtime) {
		replace(&node->results.report, json_incref(inventory));
		scanner_watch_runtime(node->scanner, json_get_text(runtime, "path"));
	}
	json_decref(inventory);
	update(node, true);
}

/* The fingerprint leaves out the cards' own files, which may be the first to show a new mode. */
static bool gpus_differ(const struct scan *a, const struct scan *b)
{
	json_t *in_a = merge_list_tried(a), *in_b = merge_list_tried(b);
	bool differ = a->fingerprint != b->fingerprint || !json_equal(in_a, in_b);

	json_decref(in_a);
	json_decref(in_b);
	return differ;
}

static void take_scan(struct node *node, struct scan *scan)
{
	if (node->scan && scan->incomplete)
		scan_fill_gaps(scan, node->scan);
	if (node->scan && gpus_differ(node->scan, scan))
		probe_plan_gpus_changed(&node->plan, now(node));
	if (!node->first_cards)
		node->first_cards = json_incref(scan->cards);
	scan_free(node->scan);
	node->scan = scan;
	scan->is_clients = node->is_private;
}

/* A probe that was started before the first scan counts as having met that scan's GPUs. */
static void complete_early_probe(struct node *node)
{
	if (!node->probes_started || node->trying || node->results.tried)
		return;
	if (node->plan.running)
		node->trying = merge_list_tried(node->scan);
	else
		node->results.tried = merge_list_tried(node->scan);
}

static void on_scanner_tick(void *data, const struct scanner_news *news)
{
	struct node *node = data;
	bool changed = news->scan || news->runtime_changed || news->trouble != node->trouble;

	if (news->scan)
		take_scan(node, news->scan);
	else if (!node->scan && news->trouble)
		node->scan = scan_new_empty();
	if (node->scan)
		complete_early_probe(node);
	if (news->runtime_changed) {
		probe_plan_runtime_changed(&node->plan, now(node));
		node->runtime_changed = true;
		node->results.outdated = node->results.report != NULL;
	}
	node->trouble = news->trouble;
	if (news->scan || news->trouble)
		node->awaits_scan = false;
	if (node->scan)
		update(node, changed);
}

int node_new(uv_loop_t *loop, const struct node_settings *settings, node_change_fn *on_change,
	     void *data, struct node **out)
{
	struct node *node = xcalloc(1, sizeof(*node));
	int r = prober_new(loop, settings->probe_timeout_ms, on_probe_result, node, &node->prober);

	if (r < 0) {
		free(node);
		return r;
	}
	node->on_change = on_change;
	node->data = data;
	node->is_private = settings->is_private;
	node->no_runtime = settings->no_runtime;
	node->instance = merge_new_instance();
	probe_plan_init(&node->plan, settings->settle_ms, settings->period_ms);
	uv_timer_init(loop, &node->probe_timer);
	node->probe_timer.data = node;
	node->scanner = scanner_new(loop, settings->period_ms, on_scanner_tick, node);
	/* A command is waiting, so the first probe runs beside the first scan. */
	if (node->is_private && !node->no_runtime)
		uv_timer_start(&node->probe_timer, on_probe_timer, 0, 0);
	*out = node;
	return 0;
}

static void on_closed(uv_handle_t *timer)
{
	struct node *node = timer->data;

	inventory_unref(node->survey.inventory);
	scan_free(node->scan);
	json_decref(node->cards);
	json_decref(node->first_cards);
	json_decref(node->instance);
	json_decref(node->results.report);
	json_decref(node->results.failure);
	json_decref(node->results.tried);
	json_decref(node->trying);
	free(node);
}

void node_close(struct node *node)
{
	scanner_close(node->scanner);
	prober_close(node->prober);
	uv_close((uv_handle_t *)&node->probe_timer, on_closed);
}

void node_reload(struct node *node)
{
	probe_plan_ask(&node->plan);
	node->awaits_scan = true;
	scanner_force(node->scanner);
}

void node_add_stats(const struct node *node, json_t *stats)
{
	json_object_set(stats, "instance", node->instance);
	json_put(stats, "probes", json_integer((json_int_t)node->probes_started));
	json_put(stats, "probe_failures", json_integer((json_int_t)node->probes_failed));
	if (node->results.tried)
		json_put(stats, "last_probe_ms", json_integer((json_int_t)node->last_probe_ms));
}
