#include "daemon/inventory/kfd.h"

#include "daemon/inventory/links.h"
#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/rocm/processor.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <inttypes.h>
#include <stdio.h>

#define CAPABILITY_SRAMECC 0x04000000
#define FUNCTION_MASK 7U
#define HEAP_FRAME_BUFFER_PUBLIC 1
#define HEAP_FRAME_BUFFER_PRIVATE 2
#define MI300A_CHIP_ID 0x74a0
#define GIB (UINT64_C(1) << 30)

static uint64_t property(const char *properties, const char *key)
{
	uint64_t value = 0;

	sysfs_property(properties, key, &value);
	return value;
}

static void add_table_fields(json_t *gpu, const char *properties)
{
	uint64_t value;

	for (const struct field *field = gpu_fields; field->key; field++)
		if (field->kfd && sysfs_property(properties, field->kfd, &value))
			json_put(gpu, field->key, field_from_uint(field, value));
}

static void add_processor(json_t *gpu, const char *properties)
{
	unsigned int version = (unsigned int)property(properties, "gfx_target_version");
	const struct processor *processor = NULL;
	char name[PROCESSOR_NAME_MAX];

	/* Kernels before 5.15 leave the name to the runtime's table of devices. */
	if (version) {
		gfx_version_to_name(
			(struct gfx_version){ version / 10000, version / 100 % 100, version % 100 },
			name);
		json_put(gpu, "name", json_string(name));
		processor = processor_by_name(name);
	}
	if (property(properties, "capability") & CAPABILITY_SRAMECC)
		json_put(gpu, "sramecc", json_true());
	else if (processor && processor->traits & HAS_SRAMECC)
		json_put(gpu, "sramecc", json_false());
	if (processor && processor->generic)
		json_put(gpu, "generic_family", json_string(processor->generic));
	if (property(properties, "cpu_cores_count") ||
	    property(properties, "device_id") == MI300A_CHIP_ID)
		json_put(gpu, "integrated", json_true());
}

static void add_location(json_t *gpu, const char *properties)
{
	uint64_t location = property(properties, "location_id"), minor;
	uint64_t unique_id = property(properties, "unique_id");

	json_put(gpu, "pci_address",
		 json_sprintf("%04x:%02x:%02x.%x", (unsigned int)property(properties, "domain"),
			      (unsigned int)(location >> 8 & 0xff),
			      (unsigned int)(location >> 3 & 0x1f),
			      (unsigned int)(location & FUNCTION_MASK)));
	if (sysfs_property(properties, "drm_render_minor", &minor) && minor)
		json_put(gpu, "render_node", json_sprintf(RENDER_NODE_PREFIX "%" PRIu64, minor));
	if (unique_id)
		json_put(gpu, "uuid", json_sprintf("GPU-%016" PRIx64, unique_id));
}

/* What a node's properties file says about its GPU, or NULL if it has none. */
static json_t *parse_gpu(const char *properties)
{
	uint32_t simds = (uint32_t)property(properties, "simd_count");
	uint32_t simds_per_cu = (uint32_t)property(properties, "simd_per_cu");
	json_int_t lds_kib = (uint32_t)property(properties, "lds_size_in_kb");
	json_t *gpu;

	if (!simds)
		return NULL;
	gpu = json_pack("{ss ss}", "device_type", "gpu", "vendor", "AMD");
	add_table_fields(gpu, properties);
	add_processor(gpu, properties);
	add_location(gpu, properties);
	json_put(gpu, "compute_units", simds_per_cu ? json_integer(simds / simds_per_cu) : NULL);
	json_put(gpu, "lds_bytes", lds_kib ? json_integer(lds_kib * 1024) : NULL);
	return gpu;
}

/* An old APU shares its node with the CPU, and has only that node's system memory. */
static uint64_t read_memory(int node)
{
	char path[64], properties[SYSFS_PAGE];
	uint64_t own = 0, shared = 0;

	for (unsigned int bank = 0;; bank++) {
		uint64_t heap;

		snprintf(path, sizeof(path), "mem_banks/%u/properties", bank);
		if (sysfs_read(node, path, properties, sizeof(properties)) < 0)
			return own ? own : shared;
		heap = property(properties, "heap_type");
		if (heap == HEAP_FRAME_BUFFER_PUBLIC || heap == HEAP_FRAME_BUFFER_PRIVATE)
			own += property(properties, "size_in_bytes");
		else if (!heap)
			shared += property(properties, "size_in_bytes");
	}
}

void kfd_set_memory(json_t *gpu, uint64_t bytes)
{
	if (!bytes || bytes > INT64_MAX)
		return;
	json_put(gpu, "vram_bytes", json_integer((json_int_t)bytes));
	json_put(gpu, "vram_gib", json_integer((json_int_t)((bytes + GIB / 2) / GIB)));
}

static json_t *new_unreadable_gpu(int error)
{
	return json_pack("{si}", "read_error", error ? -error : ENODATA);
}

static json_t *read_gpu(int node, bool *incomplete)
{
	char properties[SYSFS_PAGE];
	int r = sysfs_read(node, "properties", properties, sizeof(properties));
	uint64_t id;
	json_t *gpu;

	/* A device cgroup hides the files of a GPU's node, and never those of a CPU's. */
	if (r == -EPERM)
		return new_unreadable_gpu(r);
	*incomplete |= r <= 0 && r != -EACCES;
	/* Likewise a GPU keeps its place while its properties fail to read. */
	if (r <= 0)
		return sysfs_read_u64(node, "gpu_id", &id) == 0 && id ? new_unreadable_gpu(r)
								      : NULL;
	gpu = parse_gpu(properties);
	if (!gpu)
		return NULL;
	if (sysfs_read_u64(node, "gpu_id", &id) == 0 && id && id <= UINT32_MAX)
		json_put(gpu, "gpu_id", json_integer((json_int_t)id));
	kfd_set_memory(gpu, read_memory(node));
	return gpu;
}

int kfd_scan(int topology, json_t *gpus, json_t **links)
{
	unsigned int *numbers;
	int count = sysfs_list_numbers(topology, "nodes", &numbers);
	bool incomplete = false;

	for (int i = 0; i < count && json_array_size(gpus) < GPUS_MAX; i++) {
		char path[32];
		json_t *gpu;
		int node;

		snprintf(path, sizeof(path), "nodes/%u", numbers[i]);
		node = sysfs_open_dir(topology, path);
		gpu = node < 0 ? NULL : read_gpu(node, &incomplete);
		sysfs_close(node);
		if (gpu) {
			json_put(gpu, "kfd_node", json_integer(numbers[i]));
			json_array_append_new(gpus, gpu);
		}
	}
	free(numbers);
	*links = links_scan(topology, gpus);
	return count < 0 ? count : incomplete;
}
