/* One node's inventory, checked and ready for questions. It never changes once made. */
#pragma once

#include "proto/model/field.h"
#include "proto/model/pci-address.h"
#include "proto/rocm/target.h"
#include "proto/util/error.h"

/* The fields that this module reads. */
#define INVENTORY_BASIC_FIELDS                                                                     \
	"index,usable,unusable_reason,name,target_id,sramecc,pci_address,partition,render_node"

struct gpu {
	const json_t *json;
	unsigned int index;
	bool usable;
	struct target target;  /* .processor is empty if even that is unknown */
	int render_minor;      /* -1 without a render node */
	unsigned int physical; /* the index of its physical GPU's first partition */
};

struct inventory {
	json_t *json;
	const char *hostname;
	const json_t *problems;
	size_t gpu_count;
	struct gpu *gpus;

	unsigned int references;
};

/* Takes @json's reference, even on failure. Returns 0, or -EBADMSG if it is no whole inventory. */
int inventory_new(json_t *json, struct inventory **out, struct error *err);

/*
 * The same for one that the daemon has made. If that is wrong the program stops, since to go on
 * would be to serve an old verdict.
 */
struct inventory *inventory_new_own(json_t *json);

struct inventory *inventory_ref(struct inventory *inventory);
void inventory_unref(struct inventory *inventory); /* accepts NULL */

/* The members with which every result starts, and which tell one inventory from another. */
extern const char *const inventory_head_keys[];

/* A new object with those members, for a method to add its own to. */
json_t *inventory_new_result(const struct inventory *inventory);

/* The first partition of the physical GPU at @pci_address, or NULL. */
const struct gpu *inventory_find_card(const struct inventory *inventory, const char *pci_address);

/* The indices of all its partitions as a new array, or NULL if there is no such GPU. */
json_t *inventory_list_partitions(const struct inventory *inventory, const char *pci_address);

/*
 * Gives the address of the card that @gpu names, by an index or by its address. A card that is
 * gone has only the latter. Returns 0 or -EINVAL.
 */
int inventory_resolve_card(const struct inventory *inventory, const json_t *gpu,
			   char pci_address[PCI_ADDRESS_MAX], struct error *err);

/* Whether @chip_id is the PCI device id of an Instinct that this release knows. */
bool chip_is_instinct(json_int_t chip_id);

/*
 * Whether a device cgroup hides this GPU record's node from the process that asks. The runtime then
 * passes over the GPU, and nothing is known of it but its index.
 */
bool gpu_is_hidden(const json_t *gpu);

/* Whether the runtime is yet to be asked about the node as it now is. */
bool inventory_is_pending(const struct inventory *inventory);

/*
 * Returns -ENODATA, with the cause, while the inventory cannot tell which GPUs a job would get:
 * a probe is due, or none has succeeded although there are GPUs.
 */
int inventory_require_known(const struct inventory *inventory, struct error *err);
