#include "client/codeobj/check/fleet.h"

#include "client/common/source.h"
#include "client/common/verdicts.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* Later models keep their inventory as text, which takes a tenth of the memory. */
#define PARSED_MODELS_MAX 64

/* A set of hosts that are alike, with the inventory of the first. */
struct host_model {
	struct inventory *inventory;
	char *text;
};

struct fleet_host {
	char *hostname;
	size_t model;
};

struct fleet {
	json_t *params;
	struct buffer models; /* of struct host_model */
	struct buffer hosts;  /* of struct fleet_host */
	json_t *model_by_fingerprint;
	struct buffer targets, own_targets;
};

static void add_processor(struct buffer *targets, const char *processor, enum feature xnack)
{
	struct target added = { .xnack = xnack };

	memcpy(added.processor, processor, strlen(processor));
	records_foreach(struct target, known, *targets)
		if (target_equal(known, &added))
			return;
	buffer_add(targets, &added, sizeof(added));
}

static void add_targets(struct fleet *fleet, const struct view *view)
{
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		add_processor(&fleet->own_targets, gpu->gpu->target.processor, FEATURE_UNSTATED);
		add_processor(&fleet->targets, gpu->target.processor, gpu->target.xnack);
	}
}

static int add_view(struct fleet *fleet, const struct inventory *inventory,
		    const struct rocm_files *files, struct buffer *fingerprint, struct error *err)
{
	struct view view;
	int r = view_init_bundled(&view, inventory, fleet->params, files, err);

	if (r == 0) {
		view_add_fingerprint(&view, fingerprint);
		add_targets(fleet, &view);
	} else {
		buffer_puts(fingerprint, err->message);
	}
	view_free(&view);
	return r;
}

static size_t find_model(struct fleet *fleet, struct inventory *inventory,
			 const struct buffer *fingerprint)
{
	const json_t *known =
		json_object_getn(fleet->model_by_fingerprint, fingerprint->data, fingerprint->len);
	size_t count = fleet->models.len / sizeof(struct host_model);
	struct host_model model = { 0 };

	if (known)
		return (size_t)json_integer_value(known);
	if (count < PARSED_MODELS_MAX)
		model.inventory = inventory_ref(inventory);
	else
		model.text = json_dumps(inventory->json, JSON_COMPACT);
	buffer_add(&fleet->models, &model, sizeof(model));
	json_object_setn_new_nocheck(fleet->model_by_fingerprint, fingerprint->data,
				     fingerprint->len, json_integer((json_int_t)count));
	return count;
}

static int on_inventory(struct cli *cli, struct inventory *inventory, void *data)
{
	/* A program may bring any ROCm, which can see other GPUs and settings than the node's. */
	static const struct rocm_files extremes[] = { { .release = ROCM(4, 1) },
						      { .release = ROCM(99, 0) } };
	struct fleet *fleet = data;
	struct buffer fingerprint = { 0 };
	struct fleet_host host;
	struct error err;
	int r = add_view(fleet, inventory, NULL, &fingerprint, &err);

	if (r < 0 && !(cli->many_hosts && r == -ENODATA)) {
		buffer_free(&fingerprint);
		return cli_fail(r, &err);
	}
	array_foreach(rocm, extremes)
		add_view(fleet, inventory, rocm, &fingerprint, &err);
	host = (struct fleet_host){ xstrdup(inventory->hostname),
				    find_model(fleet, inventory, &fingerprint) };
	buffer_add(&fleet->hosts, &host, sizeof(host));
	buffer_free(&fingerprint);
	return EXIT_YES;
}

int fleet_load(struct cli *cli, struct fleet **out)
{
	struct fleet *fleet = *out = xcalloc(1, sizeof(*fleet));
	struct error err;
	int r = source_job_params(cli, &fleet->params, &err);

	fleet->model_by_fingerprint = json_object();
	return r < 0 ? cli_fail(r, &err) : source_each_inventory(cli, NULL, on_inventory, fleet);
}

void fleet_free(struct fleet *fleet)
{
	records_foreach(struct host_model, model, fleet->models) {
		inventory_unref(model->inventory);
		free(model->text);
	}
	records_foreach(struct fleet_host, host, fleet->hosts)
		free(host->hostname);
	buffer_free(&fleet->models);
	buffer_free(&fleet->hosts);
	buffer_free(&fleet->targets);
	buffer_free(&fleet->own_targets);
	json_decref(fleet->model_by_fingerprint);
	json_decref(fleet->params);
	free(fleet);
}

size_t fleet_host_count(const struct fleet *fleet)
{
	return fleet->hosts.len / sizeof(struct fleet_host);
}

const struct buffer *fleet_targets(const struct fleet *fleet)
{
	return &fleet->targets;
}

/* gfx90a comes before gfx1030, and after gfx908. */
static bool comes_before(const char *a, const char *b)
{
	return strlen(a) != strlen(b) ? strlen(a) < strlen(b) : strcmp(a, b) < 0;
}

json_t *fleet_processors(const struct fleet *fleet)
{
	json_t *names = json_array();

	records_foreach(struct target, target, fleet->own_targets) {
		size_t position = 0;

		while (position < json_array_size(names) &&
		       comes_before(json_string_value(json_array_get(names, position)),
				    target->processor))
			position++;
		json_array_insert_new(names, position, json_text(target->processor));
	}
	return names;
}

static json_t *judge_model(const struct fleet *fleet, const struct host_model *model,
			   const struct program *program, struct part_report *report)
{
	struct inventory *inventory = NULL;
	struct error err;
	json_t *result;

	if (model->inventory)
		inventory = inventory_ref(model->inventory);
	else if (inventory_new(json_loads(model->text, 0, NULL), &inventory, &err) < 0)
		abort(); /* This inventory has passed the same checks before. */
	result = host_verdict(program, inventory, fleet->params, report);
	inventory_unref(inventory);
	return result;
}

int fleet_judge(const struct fleet *fleet, const struct program *program,
		struct part_report *report, struct host_groups *groups)
{
	const struct host_model *models = (const struct host_model *)fleet->models.data;
	size_t *group_of = xcalloc(fleet->models.len / sizeof(*models), sizeof(*group_of));
	int code = EXIT_YES;
	size_t judged = 0;

	/* Models are numbered in the order of their first hosts. */
	records_foreach(struct fleet_host, host, fleet->hosts) {
		json_t *result;

		if (host->model < judged) {
			host_groups_join(groups, host->hostname, group_of[host->model]);
			continue;
		}
		result = judge_model(fleet, &models[judged], program, report);
		group_of[judged++] = host_groups_add(groups, host->hostname, result);
		code = cli_worse(code, verdicts_judge(result));
		json_decref(result);
	}
	free(group_of);
	return code;
}
