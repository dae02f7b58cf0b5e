/* A GPU's fields and readings. */
#include "client/libgpuinfo/value.h"

const char *gpuinfo_gpu_get_text(const struct gpuinfo_gpu *gpu, const char *path)
{
	return gpuinfo_value_text(gpu, path);
}

int gpuinfo_gpu_get_uint(const struct gpuinfo_gpu *gpu, const char *path, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, path, out);
}

int gpuinfo_gpu_get_real(const struct gpuinfo_gpu *gpu, const char *path, double *out)
{
	return gpuinfo_value_real(gpu, path, out);
}

int gpuinfo_gpu_get_bool(const struct gpuinfo_gpu *gpu, const char *path, bool *out)
{
	return gpuinfo_value_bool(gpu, path, out);
}

int gpuinfo_gpu_get_length(const struct gpuinfo_gpu *gpu, const char *path, size_t *out)
{
	return gpuinfo_value_length(gpu, path, out);
}

bool gpuinfo_gpu_is_usable(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_verdict(gpu, "usable") == GPUINFO_VERDICT_YES;
}

enum gpuinfo_verdict gpuinfo_gpu_get_verdict(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_verdict(gpu, "verdict");
}

const char *gpuinfo_gpu_get_name(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "name");
}

const char *gpuinfo_gpu_get_target_id(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "target_id");
}

const char *gpuinfo_gpu_get_vendor(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "vendor");
}

const char *gpuinfo_gpu_get_product_name(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "product_name");
}

const char *gpuinfo_gpu_get_uuid(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "uuid");
}

const char *gpuinfo_gpu_get_pci_address(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "pci_address");
}

const char *gpuinfo_gpu_get_render_node(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "render_node");
}

const char *gpuinfo_gpu_get_serial_number(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "serial_number");
}

const char *gpuinfo_gpu_get_part_number(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_text(gpu, "part_number");
}

int gpuinfo_gpu_get_index(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "index", out);
}

int gpuinfo_gpu_get_partition(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "partition", out);
}

int gpuinfo_gpu_get_numa_node(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "numa_node", out);
}

int gpuinfo_gpu_get_compute_units(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "compute_units", out);
}

int gpuinfo_gpu_get_wavefront_size(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "wavefront_size", out);
}

int gpuinfo_gpu_get_vram_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "vram_bytes", out);
}

int gpuinfo_gpu_get_virtual_function(const struct gpuinfo_gpu *gpu, bool *out)
{
	return gpuinfo_value_bool(gpu, "virtual_function", out);
}

const char *gpuinfo_gpu_get_nearest_nic(const struct gpuinfo_gpu *gpu, size_t position)
{
	return gpuinfo_value_item_text(gpu, "nearest_nics", position);
}

const char *gpuinfo_gpu_get_firmware_version(const struct gpuinfo_gpu *gpu, const char *name)
{
	return gpuinfo_value_text(gpuinfo_value_search(gpu, "firmware", "name", name), "version");
}

size_t gpuinfo_gpu_get_isa_count(const struct gpuinfo_gpu *gpu)
{
	return gpuinfo_value_count(gpu, "isas");
}

const struct gpuinfo_isa *gpuinfo_gpu_get_isa(const struct gpuinfo_gpu *gpu, size_t position)
{
	return gpuinfo_value_item(gpu, "isas", position);
}

int gpuinfo_gpu_get_responding(const struct gpuinfo_gpu *gpu, bool *out)
{
	return gpuinfo_value_bool(gpu, "responding", out);
}

int gpuinfo_gpu_get_busy_percent(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "busy_percent", out);
}

int gpuinfo_gpu_get_memory_used_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "memory_used_bytes", out);
}

int gpuinfo_gpu_get_memory_total_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out)
{
	return gpuinfo_value_uint(gpu, "memory_total_bytes", out);
}

int gpuinfo_gpu_get_power_watts(const struct gpuinfo_gpu *gpu, double *out)
{
	return gpuinfo_value_real(gpu, "power_watts", out);
}

int gpuinfo_gpu_get_energy_joules(const struct gpuinfo_gpu *gpu, double *out)
{
	return gpuinfo_value_real(gpu, "energy_joules", out);
}

int gpuinfo_gpu_get_temperature_celsius(const struct gpuinfo_gpu *gpu, const char *sensor,
					double *out)
{
	return gpuinfo_value_real(gpuinfo_value_search(gpu, "temperatures", "label", sensor),
				  "celsius", out);
}

int gpuinfo_gpu_get_clock_hz(const struct gpuinfo_gpu *gpu, const char *clock, uint64_t *out)
{
	return gpuinfo_value_uint(gpuinfo_value_search(gpu, "clocks", "label", clock), "hz", out);
}

int gpuinfo_gpu_get_throttled(const struct gpuinfo_gpu *gpu, const char *reason, bool *out)
{
	return gpuinfo_value_bool(gpuinfo_value_search(gpu, "throttle", "reason", reason), "active",
				  out);
}
