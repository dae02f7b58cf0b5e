/* Where answers come from: the daemon, or the saved inventories of --from. */
#pragma once

#include "client/common/cli.h"
#include "client/libgpuinfo/gpuinfo.h"
#include "proto/model/inventory.h"

/* Connects as the options say. Returns 0, or a negative errno with the cause and the cure. */
int source_connect(const struct cli *cli, struct gpuinfo_client **out, struct error *err);

/*
 * Makes params from --policy, --rocm, --xnack and --override and, unless --ignore-env or --from
 * was given, from this process. Returns 0, or -EINVAL if an option is malformed.
 */
int source_job_params(const struct cli *cli, json_t **out, struct error *err);

/* Both kinds of callback return an exit code, and EXIT_USAGE stops the walk. */
struct host {
	const struct inventory *inventory; /* valid during the callback */
	bool one_of_many;
};

typedef int host_fn(struct cli *cli, const struct host *host, void *data);

/*
 * Calls @fn for each host, logs bad files, and returns the worst exit code. Unless @fields is NULL,
 * the daemon's GPUs have only those and what struct gpu is made from, which spares their parsing.
 */
int source_each_host(struct cli *cli, const char *fields, host_fn *fn, void *data);

struct answer {
	const struct host *host; /* NULL if the daemon answered */
	int code;		 /* 0, or the method's negative errno */
	const char *text;	 /* the result as JSON, or else the message */
	size_t len;
};

typedef int answer_fn(struct cli *cli, const struct answer *answer, void *data);

/* The same with each host's answer to @method. @params may be NULL. */
int source_ask(struct cli *cli, const char *method, const json_t *params, answer_fn *fn,
	       void *data);

/* Parses a successful answer. Logs and returns NULL if it is not a JSON object. */
json_t *source_parse(const struct answer *answer);

/* Logs a failed answer and returns its exit code. */
int source_fail(const struct answer *answer);
