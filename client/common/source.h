/*
 * Where answers come from: the node's daemon, the saved inventories of --from or, if no socket was
 * named and none is at the default path, a private daemon.
 */
#pragma once

#include "client/common/cli.h"
#include "client/libgpuinfo/gpuinfo.h"
#include "proto/model/inventory.h"

/*
 * Connects to the node's daemon, and never to a private one. Returns 0, or a negative errno with
 * the cause and the cure.
 */
int source_connect(const struct cli *cli, struct gpuinfo_client **out, struct error *err);

/* Whether the calls so far have gone to a private daemon. */
bool source_is_private(void);

/*
 * Calls @method of the daemon, which is not a private one if the method needs memory of the past.
 * @params may be NULL. The caller owns *result.
 */
int source_call(const struct cli *cli, const char *method, const json_t *params, json_t **result,
		struct error *err);

/* The same for the host that @inventory came from, which with --from is a saved one. */
int source_ask_host(const struct cli *cli, const struct inventory *inventory, const char *method,
		    const json_t *params, json_t **result, struct error *err);

/*
 * Asks the daemon for its inventory. Unless @fields is NULL, a GPU has only those fields and
 * INVENTORY_BASIC_FIELDS, because parsing the rest would take most of a command's time.
 */
int source_fetch_inventory(const struct cli *cli, const char *fields, struct inventory **out,
			   struct error *err);

/* Takes what has come for a subscription. Returns -EAGAIN if nothing has. */
int source_receive(struct gpuinfo_client *client, json_t **result, struct error *err);

/*
 * Makes params from --policy, --rocm, --xnack and --override and, unless --ignore-env or --from
 * was given, from this process. Returns 0, or -EINVAL if an option is malformed.
 */
int source_job_params(const struct cli *cli, json_t **out, struct error *err);

/*
 * The two functions below call back for each host, with cli->many_hosts set if there is more than
 * one. A callback returns an exit code, and EXIT_USAGE stops the loop. They log each file that is
 * bad, and return cli_worse() of all the outcomes.
 */

/* A callback that keeps @inventory takes a reference. */
typedef int inventory_fn(struct cli *cli, struct inventory *inventory, void *data);

/* @fields is as for source_fetch_inventory(). */
int source_each_inventory(struct cli *cli, const char *fields, inventory_fn *fn, void *data);

struct answer {
	const char *hostname;
	json_t *result;	    /* NULL if the method failed */
	int code;	    /* 0, or its negative errno */
	struct error error; /* why it failed */
};

typedef int answer_fn(struct cli *cli, const struct answer *answer, void *data);

/* @params may be NULL. */
int source_ask(struct cli *cli, const char *method, const json_t *params, answer_fn *fn,
	       void *data);

/* Prints the daemon's whole inventory as it came, without the time that parsing it takes. */
int source_print_inventory(struct cli *cli);
