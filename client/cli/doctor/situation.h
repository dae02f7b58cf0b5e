/* All that the steps go by: the node's inventory, and what this process would make of it. */
#pragma once

#include "client/common/cli.h"
#include "proto/rocm/view.h"

#include <sys/types.h>

#define WSL_DEVICE "/dev/dxg"

/* A device file, as this process finds it. */
struct device {
	const char *path;
	int error; /* 0 if it can be opened, or else a positive errno */
	gid_t group;
	mode_t mode;
};

struct situation {
	const struct cli *cli;
	const char *path; /* the program to check, made absolute; or NULL */
	struct inventory *inventory;

	json_t *params; /* they describe this process */
	struct view view;
	bool has_view; /* false if the inventory cannot tell which GPUs a program would get */

	bool in_container, in_wsl;
	/* First the one that all GPUs share, and then each render node that the inventory names. */
	struct device *devices;
	size_t device_count;
};

/* Call situation_free() in any case. */
int situation_init(struct situation *situation, const struct cli *cli, const char *path,
		   struct error *err);
void situation_free(struct situation *situation);

/* How many render nodes give @error, which may be 0. */
size_t situation_count_render_nodes(const struct situation *situation, int error);

/* Whether the masks leave only GPUs that the node's runtime does not know, as a newer one might. */
bool situation_needs_other_rocm(const struct situation *situation);

/* The indices of @count GPUs of a view, as a new array. */
json_t *list_indices(const struct view_gpu *gpus, size_t count);

/* Whether an override makes the runtime load code that @gpu cannot execute. */
bool is_broken_by_override(const struct view_gpu *gpu);
