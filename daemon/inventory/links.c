#include "daemon/inventory/links.h"

#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdio.h>
#include <stdlib.h>

#define SELF '-'
#define NO_LINK '.'
#define IOLINK_PCIE 2
#define IOLINK_XGMI 11

/* Real machines have three or four kinds of link. */
static const struct link_type {
	const char *name, *symbols;
} xgmi = { "xgmi", "XYZWVUTSRQPONMLKJIHGFEDCBA" }, pcie = { "pcie", "pqrstuvwxyzabcdefghijklmno" },
  other = { "other", "0123456789" };

static char symbol_for(json_t *kinds, const struct link_type *type, uint32_t weight,
		       uint32_t bandwidth)
{
	const char *symbol = type->symbols;
	json_t *kind;
	size_t i;

	json_array_foreach(kinds, i, kind) {
		if (!json_is(kind, "type", type->name))
			continue;
		if (!symbol[1] || (json_get_int(kind, "weight", 0) == weight &&
				   json_get_int(kind, "bandwidth_mb_s", 0) == bandwidth))
			return *symbol;
		symbol++;
	}
	kind = json_pack("{ss# ss}", "symbol", symbol, 1, "type", type->name);
	json_put(kind, "weight", weight ? json_integer(weight) : NULL);
	json_put(kind, "bandwidth_mb_s", bandwidth ? json_integer(bandwidth) : NULL);
	json_array_append_new(kinds, kind);
	return *symbol;
}

struct link_matrix {
	json_t *kinds;
	uint64_t *nodes; /* of each GPU */
	size_t count;
	char *row;
	json_int_t xgmi_peers;
};

static void add_link(struct link_matrix *matrix, const char *properties)
{
	uint64_t to, type = 0, weight = 0, bandwidth = 0;
	size_t peer = 0;

	if (!sysfs_property(properties, "node_to", &to))
		return;
	while (peer < matrix->count && matrix->nodes[peer] != to)
		peer++;
	if (peer == matrix->count || matrix->row[peer] != NO_LINK)
		return;
	sysfs_property(properties, "type", &type);
	sysfs_property(properties, "weight", &weight);
	sysfs_property(properties, "max_bandwidth", &bandwidth);
	matrix->xgmi_peers += type == IOLINK_XGMI;
	matrix->row[peer] = symbol_for(matrix->kinds,
				       type == IOLINK_XGMI   ? &xgmi
				       : type == IOLINK_PCIE ? &pcie
							     : &other,
				       (uint32_t)weight, (uint32_t)bandwidth);
}

static void read_links(struct link_matrix *matrix, int topology, uint64_t node, const char *folder)
{
	char path[64], properties[SYSFS_PAGE];
	unsigned int *numbers;
	int links, count;

	snprintf(path, sizeof(path), "nodes/%u/%s", (unsigned int)node, folder);
	links = sysfs_open_dir(topology, path);
	if (links < 0)
		return;
	count = sysfs_list_numbers(links, ".", &numbers);
	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%u/properties", numbers[i]);
		if (sysfs_read(links, path, properties, sizeof(properties)) > 0)
			add_link(matrix, properties);
	}
	free(numbers);
	sysfs_close(links);
}

static char *empty_row(size_t count, size_t self)
{
	char *row = xcalloc(count + 1, 1);

	memset(row, NO_LINK, count);
	row[self] = SELF;
	return row;
}

json_t *links_scan(int topology, json_t *gpus)
{
	size_t count = json_array_size(gpus), i;
	struct link_matrix matrix = { json_array(), xcalloc(count, sizeof(uint64_t)), count, NULL,
				      0 };
	json_t *rows = json_array(), *gpu;

	json_array_foreach(gpus, i, gpu)
		matrix.nodes[i] = (uint64_t)json_get_int(gpu, "kfd_node", 0);
	json_array_foreach(gpus, i, gpu) {
		matrix.row = empty_row(count, i);
		matrix.xgmi_peers = 0;
		read_links(&matrix, topology, matrix.nodes[i], "io_links");
		read_links(&matrix, topology, matrix.nodes[i], "p2p_links");
		if (json_object_get(gpu, "pci_address"))
			json_put(gpu, "xgmi_peers", json_integer(matrix.xgmi_peers));
		json_array_append_new(rows, json_string(matrix.row));
		free(matrix.row);
	}
	free(matrix.nodes);
	return json_pack("{so so}", "kinds", matrix.kinds, "matrix", rows);
}

json_t *links_resize(const json_t *links, size_t count)
{
	const json_t *old = json_object_get(links, "matrix");
	json_t *kinds = json_array(), *rows = json_array();

	json_array_extend(kinds, json_object_get(links, "kinds"));
	for (size_t i = 0; i < count; i++) {
		const json_t *known = json_array_get(old, i);
		char *row = empty_row(count, i);

		if (known)
			memcpy(row, json_string_value(known), json_string_length(known));
		json_array_append_new(rows, json_string(row));
		free(row);
	}
	return json_pack("{so so}", "kinds", kinds, "matrix", rows);
}
