#include "client/codeobj/check/fleet.h"

#include "client/codeobj/check/host.h"
#include "client/common/source.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

static bool same_model(const struct model *a, const struct model *b)
{
	struct buffer x = { 0 }, y = { 0 };
	bool same;

	if (a->error || b->error)
		return a->error && b->error && !strcmp(a->error, b->error);
	view_add_fingerprint(&a->view, &x);
	view_add_fingerprint(&b->view, &y);
	same = x.len == y.len && !memcmp(x.data, y.data, x.len);
	buffer_free(&x);
	buffer_free(&y);
	return same;
}

static void model_free(struct model *model)
{
	view_free(&model->view);
	inventory_unref(model->inventory);
	free(model->error);
}

/* Takes @model, and returns the position of the one that stands for it. */
static size_t intern(struct fleet *fleet, struct model *model)
{
	size_t position = 0;

	records_foreach(struct model, known, fleet->models) {
		if (same_model(known, model)) {
			model_free(model);
			return position;
		}
		position++;
	}
	buffer_add(&fleet->models, model, sizeof(*model));
	return position;
}

static int on_host(struct cli *cli, const struct host *host, void *data)
{
	struct fleet *fleet = data;
	struct model model = { .inventory = inventory_ref((struct inventory *)host->inventory) };
	struct fleet_host added;
	struct error err;
	int r = view_init(&model.view, host->inventory, fleet->params, &err);

	cli->many_hosts = host->one_of_many;
	if (r < 0 && !(cli->many_hosts && r == -ENODATA)) {
		model_free(&model);
		return cli_fail(r, &err);
	}
	model.error = r < 0 ? xstrdup(err.message) : NULL;
	added = (struct fleet_host){ xstrdup(host->inventory->hostname), intern(fleet, &model) };
	buffer_add(&fleet->hosts, &added, sizeof(added));
	return EXIT_YES;
}

int fleet_load(struct fleet *fleet, struct cli *cli)
{
	struct error err;
	int r;

	*fleet = (struct fleet){ 0 };
	r = source_job_params(cli, &fleet->params, &err);
	return r < 0 ? cli_fail(r, &err) : source_each_host(cli, NULL, on_host, fleet);
}

void fleet_free(struct fleet *fleet)
{
	records_foreach(struct model, model, fleet->models)
		model_free((struct model *)model);
	records_foreach(struct fleet_host, host, fleet->hosts)
		free(host->hostname);
	buffer_free(&fleet->models);
	buffer_free(&fleet->hosts);
	json_decref(fleet->params);
}
