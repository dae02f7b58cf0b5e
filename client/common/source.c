#include "client/common/source.h"

#include "client/common/saved.h"
#include "client/libgpuinfo/client.h"
#include "proto/method/method.h"
#include "proto/rocm/job.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/wire/protocol.h"

int source_connect(const struct cli *cli, struct gpuinfo_client **out, struct error *err)
{
	const char *path = socket_path(cli->socket);
	int r = gpuinfo_client_open(path, out);

	if (r == -ENAMETOOLONG)
		return error_set(err, -EINVAL, SOCKET_TOO_LONG, strlen(path), SOCKET_PATH_MAX);
	if (r < 0)
		return error_set(
			err, r, "cannot reach gpuinfod at %s: %s; %s", path, strerror(-r),
			r == -EACCES
				? "check the permissions of the socket and its folder"
				: "start it (systemctl start gpuinfod), or give "
				  "--socket PATH, or --from FILE where a saved inventory will do");
	if (cli->timeout_ms >= 0)
		gpuinfo_client_set_timeout(*out, (int)cli->timeout_ms);
	return 0;
}

static int add_job_options(const struct cli *cli, json_t *params, struct error *err)
{
	struct job job;

	if (cli->xnack && strcmp(cli->xnack, "0") != 0 && strcmp(cli->xnack, "1") != 0)
		return error_set(err, -EINVAL, "--xnack takes 0 or 1, not '%s'", cli->xnack);
	json_put(params, "xnack", cli->xnack ? json_boolean(*cli->xnack == '1') : NULL);
	json_put(params, "policy", cli->policy ? json_text(cli->policy) : NULL);
	json_put(params, "rocm", cli->rocm ? json_text(cli->rocm) : NULL);
	json_put(params, "override", cli->override ? json_text(cli->override) : NULL);
	return job_parse(params, &job, err);
}

int source_job_params(const struct cli *cli, json_t **out, struct error *err)
{
	json_t *params = json_object(), *caller = NULL;
	int r = add_job_options(cli, params, err);

	if (r == 0 && !cli->ignore_env && !cli->from) {
		r = gpuinfo_caller_new(&caller);
		if (r < 0)
			error_format(err, "cannot list the render nodes: %s", strerror(-r));
	}
	if (r < 0) {
		json_decref(params);
		return r;
	}
	json_put(params, "caller", caller);
	*out = params;
	return 0;
}

json_t *source_parse(const struct answer *answer)
{
	json_t *result = json_loadb(answer->text, answer->len, 0, NULL);

	if (json_is_object(result))
		return result;
	json_decref(result);
	log_error("the daemon's reply makes no sense");
	return NULL;
}

int source_fail(const struct answer *answer)
{
	struct error err;

	error_format(&err, "%s", answer->text);
	return cli_fail(answer->code, &err);
}

static int ask_daemon(struct cli *cli, const char *method, const json_t *params, answer_fn *fn,
		      void *data)
{
	struct gpuinfo_client *client;
	struct answer answer = { 0 };
	struct buffer text = { 0 };
	struct error err;
	int r = source_connect(cli, &client, &err);

	if (r < 0)
		return cli_fail(r, &err);
	if (json_object_size(params))
		buffer_add_json(&text, params);
	answer.code = gpuinfo_client_call(client, method, text.len ? buffer_text(&text) : NULL,
					  &answer.text, &answer.len);
	if (answer.code < 0)
		answer.text = gpuinfo_client_get_error(client);
	r = fn(cli, &answer, data);
	gpuinfo_client_close(client);
	buffer_free(&text);
	return r;
}

struct walk {
	struct saved_reader reader; /* first, so that the callbacks can cast */
	struct cli *cli;
	host_fn *fn;
	void *data;
	bool many;
	int code;
};

static bool on_inventory(struct saved_reader *reader, const struct inventory *inventory, bool last)
{
	struct walk *walk = (struct walk *)reader;
	struct host host = { inventory, walk->many || !last };

	walk->many = true;
	walk->code = cli_worse(walk->code, walk->fn(walk->cli, &host, walk->data));
	return walk->code != EXIT_USAGE;
}

static void on_error(struct saved_reader *reader, const char *name, const char *cause)
{
	struct walk *walk = (struct walk *)reader;

	log_error("cannot use %s: %s", name, cause);
	walk->many = true;
	walk->code = cli_worse(walk->code, EXIT_UNKNOWN);
}

static int on_whole_inventory(struct cli *cli UNUSED, const struct answer *answer, void *data)
{
	struct walk *walk = data;
	struct inventory *inventory;
	struct error err;
	json_t *json;

	if (answer->code < 0)
		return source_fail(answer);
	json = source_parse(answer);
	if (!json)
		return EXIT_UNKNOWN;
	json_object_del(json, "filtered"); /* every GPU is there */
	if (inventory_new(json, &inventory, &err) < 0) {
		on_error(&walk->reader, "the daemon's reply", err.message);
	} else {
		on_inventory(&walk->reader, inventory, true);
		inventory_unref(inventory);
	}
	return walk->code;
}

static int fetch_inventory(struct walk *walk, const char *fields)
{
	json_t *params = fields ? json_pack("{s[ss] s[sss]}", "fields", INVENTORY_BASIC_FIELDS,
					    fields, "include", "runtime", "problems", "links")
				: NULL;
	int code = ask_daemon(walk->cli, "query", params, on_whole_inventory, walk);

	json_decref(params);
	return code;
}

int source_each_host(struct cli *cli, const char *fields, host_fn *fn, void *data)
{
	struct walk walk = { { on_inventory, on_error }, cli, fn, data, .code = EXIT_YES };
	const json_t *item;
	size_t i;

	if (!cli->from)
		return fetch_inventory(&walk, fields);
	json_array_foreach(cli->from, i, item) {
		const char *path = json_string_value(item);

		walk.many |= json_array_size(cli->from) > 1 || saved_is_folder(path);
		if (!saved_read_path(&walk.reader, path))
			break;
	}
	return walk.code;
}

struct question {
	const struct method *method;
	const json_t *params;
	answer_fn *fn;
	void *data;
	struct buffer result;
};

static int ask_saved(struct cli *cli, const struct host *host, void *data)
{
	struct question *question = data;
	struct call call = { host->inventory, question->params, NULL };
	struct answer answer = { .host = host };
	json_t *result = NULL;
	struct error err;

	question->result.len = 0;
	answer.code = method_run(question->method, &call, &result, &err);
	if (result)
		buffer_add_json(&question->result, result);
	json_decref(result);
	answer.text = answer.code < 0 ? err.message : buffer_text(&question->result);
	answer.len = question->result.len;
	return question->fn(cli, &answer, question->data);
}

int source_ask(struct cli *cli, const char *method, const json_t *params, answer_fn *fn, void *data)
{
	struct question question = { method_find(method), params, fn, data, { 0 } };
	int code;

	if (!cli->from)
		return ask_daemon(cli, method, params, fn, data);
	code = source_each_host(cli, NULL, ask_saved, &question);
	buffer_free(&question.result);
	return code;
}
