/* Everything that can be learnt about the GPUs without opening one. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether this process may open a device for reading and writing. */
struct device_access {
	int error;	/* 0, or a positive errno */
	char group[36]; /* that owns it, if access was refused */
};

/* WSL2 has no amdgpu, and its runtime reaches Windows' driver through this. */
#define DXG_DEVICE "/dev/dxg"

struct scan {
	uint64_t fingerprint;
	bool has_topology, has_dxg;
	bool incomplete;     /* a later scan may find more, though the fingerprint stays */
	bool driver_in_flux; /* amdgpu is being loaded or unloaded */
	bool is_clients;     /* a private daemon took it, so the access is its client's own */
	json_t *gpus, *links, *driver;
	json_t *cards; /* see pci_scan_cards() */
	struct device_access kfd;
	struct device_access *render_nodes; /* for each of @gpus */
};

enum scan_depth {
	SCAN_SHALLOW, /* lists folders, which shows GPUs coming and going */
	SCAN_DEEP,    /* also looks at each GPU's id and device access */
};

/* A cheap hash that changes whenever a new scan would find other GPUs, cards or devices. */
uint64_t scan_fingerprint(enum scan_depth depth);

/* This may block, as may the fingerprint. NULL if the process is out of descriptors. */
struct scan *scan_take(void);

/* What stands in for a scan that cannot be had. */
struct scan *scan_new_empty(void);
void scan_free(struct scan *scan); /* accepts NULL */

/* Where a GPU's file could not be read this time, keeps what the @earlier scan had. */
void scan_fill_gaps(struct scan *scan, const struct scan *earlier);

/* Whether the GPU at @position is outside the container or job of a private daemon's client. */
bool scan_is_withheld(const struct scan *scan, size_t position);

/* A name for a GPU record that changes if it is repartitioned or replaced. The caller frees it. */
char *scan_identify(const json_t *gpu);

/* A new object that has, under that name, each of @gpus that has a KFD node. */
json_t *scan_index_by_identity(const json_t *gpus);
