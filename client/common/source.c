#include "client/common/source.h"

#include "client/common/private-daemon.h"
#include "client/common/saved.h"
#include "proto/method/method.h"
#include "proto/rocm/job.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"
#include "proto/wire/protocol.h"

#include <unistd.h>

/* Their answers rest on what the node's daemon has seen in the past. */
#define METHODS_WITH_MEMORY "health events jobs clear"

/* The first answer settles this, so that a daemon that restarts is waited for and not replaced. */
static enum {
	DAEMON_UNDECIDED,
	DAEMON_OF_NODE,
	DAEMON_PRIVATE,
} daemon_in_use;

bool source_is_private(void)
{
	return daemon_in_use == DAEMON_PRIVATE;
}

/*
 * A socket that refuses us is no reason for a private daemon. Either an admin keeps us out, or a
 * daemon has died that may have known of damage.
 */
static bool node_has_no_daemon(const struct cli *cli, int connect_result)
{
	const char *named = secure_getenv("GPUINFO_SOCKET");

	return connect_result == -ENOENT && daemon_in_use != DAEMON_OF_NODE && !cli->socket &&
	       !(named && *named);
}

static const char *connection_cure(int code)
{
	if (code == -EACCES)
		return "check the permissions of the socket and its folder";
	/* This is the test that sd_booted(3) makes. */
	if (access("/run/systemd/system", F_OK) == 0)
		return "start it (as root: systemctl start gpuinfod), or give --socket PATH";
	return "start it (as root: gpuinfod &; as any user: export "
	       "GPUINFO_SOCKET=~/.gpuinfo/socket; gpuinfod &), or give --socket PATH";
}

static int explain_unreachable(const struct cli *cli, int code, struct error *err)
{
	const char *path = socket_path(cli->socket);

	if (code == -ENAMETOOLONG)
		return error_set(err, -EINVAL, SOCKET_TOO_LONG, strlen(path), SOCKET_PATH_MAX);
	return error_set(
		err, -ENOTCONN, "cannot reach gpuinfod at %s: %s; %s%s%s", path, strerror(-code),
		node_has_no_daemon(cli, code) ? "this command needs its memory of the past, so "
					      : "",
		connection_cure(code),
		cli->takes_from ? ", or use a saved inventory with --from FILE" : "");
}

static void apply_timeout(const struct cli *cli, struct gpuinfo_client *client)
{
	if (cli->timeout_ms >= 0)
		gpuinfo_client_set_timeout(client, (int)cli->timeout_ms);
}

/* Returns 0 or the errno of connecting. */
static int connect_to_node(const struct cli *cli, struct gpuinfo_client **out)
{
	int r = source_is_private() ? -ENOENT : gpuinfo_client_open(socket_path(cli->socket), out);

	if (r < 0)
		return r;
	daemon_in_use = DAEMON_OF_NODE;
	apply_timeout(cli, *out);
	return 0;
}

int source_connect(const struct cli *cli, struct gpuinfo_client **out, struct error *err)
{
	int r = connect_to_node(cli, out);

	return r < 0 ? explain_unreachable(cli, r, err) : 0;
}

static bool private_daemon_will_do(const struct cli *cli, const char *method)
{
	return !text_has_word(METHODS_WITH_MEMORY, " ", method) ||
	       (cli->takes_partial_health && !strcmp(method, "health"));
}

/* Connects to whichever daemon answers this call. Give the connection to release(). */
static int connect_for_call(const struct cli *cli, const char *method, const json_t *params,
			    struct gpuinfo_client **out, struct error *err)
{
	int r = connect_to_node(cli, out);

	if (r == 0)
		return 0;
	if (!node_has_no_daemon(cli, r) || !private_daemon_will_do(cli, method))
		return explain_unreachable(cli, r, err);
	daemon_in_use = DAEMON_PRIVATE;
	r = private_daemon_connect(method, params, out, err);
	if (r < 0)
		return error_set(err, r, "no daemon listens at " SOCKET_DEFAULT ", and %s, %s",
				 err->message, "or name a daemon's socket with --socket PATH");
	apply_timeout(cli, *out);
	return 0;
}

static void release(struct gpuinfo_client *client)
{
	if (!source_is_private())
		gpuinfo_client_close(client);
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

static int add_caller(json_t *params, struct error *err)
{
	char *description;
	int r = gpuinfo_caller_describe(&description);

	if (r < 0)
		return error_set(err, -EIO, "cannot list the render nodes: %s", strerror(-r));
	json_put(params, "caller", json_loads(description, 0, NULL));
	free(description);
	return 0;
}

int source_job_params(const struct cli *cli, json_t **out, struct error *err)
{
	json_t *params = json_object();
	int r = add_job_options(cli, params, err);

	if (r == 0 && !cli->ignore_env && !cli->from)
		r = add_caller(params, err);
	if (r < 0)
		json_decref(params);
	else
		*out = params;
	return r;
}

static int parse_result(const char *text, json_t **result, struct error *err)
{
	json_t *json = json_loads(text, 0, NULL);

	if (!json_is_object(json)) {
		json_decref(json);
		return error_set(err, -EPROTO, "the daemon's reply makes no sense");
	}
	*result = json;
	return 0;
}

static int client_failed(struct gpuinfo_client *client, int code, struct error *err)
{
	if (source_is_private() && code == -ETIMEDOUT)
		return error_set(err, code,
				 "the runtime or the driver did not answer in time; see dmesg for "
				 "a stuck GPU");
	if (source_is_private() && code == -ECONNRESET)
		return error_set(err, code,
				 "the gpuinfod that this command started has ended; see whether "
				 "'gpuinfod --probe' runs, and is of the same version");
	return error_set(err, code, "%s", gpuinfo_client_get_error(client));
}

/* Connects and calls. *text is valid until the caller releases *client, as it does in any case. */
static int call_for_text(const struct cli *cli, struct gpuinfo_client **client, const char *method,
			 const json_t *params, const char **text, struct error *err)
{
	struct buffer request = { 0 };
	int r = connect_for_call(cli, method, params, client, err);

	if (r < 0)
		return r;
	if (json_object_size(params))
		buffer_add_json(&request, params);
	r = gpuinfo_client_call(*client, method, request.len ? buffer_text(&request) : NULL, text,
				NULL);
	buffer_free(&request);
	return r < 0 ? client_failed(*client, r, err) : 0;
}

int source_call(const struct cli *cli, const char *method, const json_t *params, json_t **result,
		struct error *err)
{
	struct gpuinfo_client *client = NULL;
	const char *text;
	int r = call_for_text(cli, &client, method, params, &text, err);

	if (r == 0)
		r = parse_result(text, result, err);
	release(client);
	return r;
}

int source_ask_host(const struct cli *cli, const struct inventory *inventory, const char *method,
		    const json_t *params, json_t **result, struct error *err)
{
	const struct call call = { .inventory = inventory, .params = params };

	return cli->from ? method_run(method_find(method), &call, result, err)
			 : source_call(cli, method, params, result, err);
}

int source_receive(struct gpuinfo_client *client, json_t **result, struct error *err)
{
	const char *text;
	int r = gpuinfo_client_receive(client, &text, NULL);

	return r < 0 ? client_failed(client, r, err) : parse_result(text, result, err);
}

int source_print_inventory(struct cli *cli)
{
	struct gpuinfo_client *client = NULL;
	struct error err;
	const char *text;
	int r = call_for_text(cli, &client, "query", NULL, &text, &err);

	if (r == 0) {
		cli_write(text, strlen(text));
		buffer_putc(&cli->out, '\n');
	}
	release(client);
	return r < 0 ? cli_fail(r, &err) : EXIT_YES;
}

int source_fetch_inventory(const struct cli *cli, const char *fields, struct inventory **out,
			   struct error *err)
{
	json_t *params = fields ? json_pack("{s[ss] s[sss]}", "fields", INVENTORY_BASIC_FIELDS,
					    fields, "include", "runtime", "problems", "links")
				: NULL;
	json_t *json;
	int r = source_call(cli, "query", params, &json, err);

	json_decref(params);
	if (r < 0)
		return r;
	/* It lacks some fields, but every GPU is there. */
	json_object_del(json, "filtered");
	r = inventory_new(json, out, err);
	return r < 0 ? error_set(err, r, "cannot use the daemon's reply: %s", err->message) : 0;
}

struct host_loop {
	struct cli *cli;
	inventory_fn *fn;
	void *data;
	int code;
};

static bool on_saved_inventory(struct inventory *inventory, bool last, void *data)
{
	struct host_loop *loop = data;

	loop->cli->many_hosts |= !last;
	loop->code = cli_worse(loop->code, loop->fn(loop->cli, inventory, loop->data));
	return loop->code != EXIT_USAGE;
}

static void on_saved_error(const char *name, const char *cause, void *data)
{
	struct host_loop *loop = data;

	log_error("cannot use %s: %s", name, cause);
	loop->cli->many_hosts = true;
	loop->code = cli_worse(loop->code, EXIT_UNKNOWN);
}

static int each_saved_inventory(struct cli *cli, inventory_fn *fn, void *data)
{
	struct host_loop loop = { cli, fn, data, EXIT_YES };
	const struct saved_handler handler = { on_saved_inventory, on_saved_error, &loop };
	const json_t *item;
	size_t i;

	json_array_foreach(cli->from, i, item)
		cli->many_hosts |= i > 0 || saved_is_folder(json_string_value(item));
	/* The answers so far may rest on a stale inventory, so they must not be printed. */
	if (!saved_read(&handler, cli->from))
		exit(EXIT_UNKNOWN);
	return loop.code;
}

int source_each_inventory(struct cli *cli, const char *fields, inventory_fn *fn, void *data)
{
	struct inventory *inventory;
	struct error err;
	int code, r;

	if (cli->from)
		return each_saved_inventory(cli, fn, data);
	r = source_fetch_inventory(cli, fields, &inventory, &err);
	if (r < 0)
		return cli_fail(r, &err);
	code = fn(cli, inventory, data);
	inventory_unref(inventory);
	return code;
}

struct host_request {
	const char *method;
	const json_t *params;
	answer_fn *fn;
	void *data;
};

/* @inventory is a saved one, or NULL to ask the daemon. */
static int ask_host(struct cli *cli, struct inventory *inventory, void *data)
{
	const struct host_request *request = data;
	struct answer answer = { 0 };
	int code;

	answer.code = source_ask_host(cli, inventory, request->method, request->params,
				      &answer.result, &answer.error);
	answer.hostname =
		inventory ? inventory->hostname : json_get_text(answer.result, "hostname");
	answer.hostname = answer.hostname ? answer.hostname : "";
	code = request->fn(cli, &answer, request->data);
	json_decref(answer.result);
	return code;
}

int source_ask(struct cli *cli, const char *method, const json_t *params, answer_fn *fn, void *data)
{
	struct host_request request = { method, params, fn, data };

	return cli->from ? each_saved_inventory(cli, ask_host, &request)
			 : ask_host(cli, NULL, &request);
}
