/* An instruction set that a GPU runs, with its limits. */
#include "client/libgpuinfo/value.h"

#include <string.h>

static int get_dimensions(const struct gpuinfo_isa *isa, const char *key, uint64_t out[3])
{
	uint64_t dimensions[3];

	for (size_t i = 0; i < 3; i++) {
		int r = gpuinfo_value_uint(gpuinfo_value_item(isa, key, i), "", &dimensions[i]);

		if (r < 0)
			return r;
	}
	memcpy(out, dimensions, sizeof(dimensions));
	return 0;
}

const char *gpuinfo_isa_get_name(const struct gpuinfo_isa *isa)
{
	return gpuinfo_value_text(isa, "name");
}

int gpuinfo_isa_get_generic(const struct gpuinfo_isa *isa, bool *out)
{
	return gpuinfo_value_bool(isa, "generic", out);
}

int gpuinfo_isa_get_fast_f16(const struct gpuinfo_isa *isa, bool *out)
{
	return gpuinfo_value_bool(isa, "fast_f16", out);
}

int gpuinfo_isa_get_workgroup_max_size(const struct gpuinfo_isa *isa, uint64_t *out)
{
	return gpuinfo_value_uint(isa, "workgroup_max_size", out);
}

int gpuinfo_isa_get_grid_max_size(const struct gpuinfo_isa *isa, uint64_t *out)
{
	return gpuinfo_value_uint(isa, "grid_max_size", out);
}

int gpuinfo_isa_get_fbarrier_max_size(const struct gpuinfo_isa *isa, uint64_t *out)
{
	return gpuinfo_value_uint(isa, "fbarrier_max_size", out);
}

int gpuinfo_isa_get_workgroup_max_dim(const struct gpuinfo_isa *isa, uint64_t out[3])
{
	return get_dimensions(isa, "workgroup_max_dim", out);
}

int gpuinfo_isa_get_grid_max_dim(const struct gpuinfo_isa *isa, uint64_t out[3])
{
	return get_dimensions(isa, "grid_max_dim", out);
}

const char *gpuinfo_isa_get_machine_model(const struct gpuinfo_isa *isa, size_t position)
{
	return gpuinfo_value_item_text(isa, "machine_models", position);
}

const char *gpuinfo_isa_get_profile(const struct gpuinfo_isa *isa, size_t position)
{
	return gpuinfo_value_item_text(isa, "profiles", position);
}

const char *gpuinfo_isa_get_default_rounding_mode(const struct gpuinfo_isa *isa, size_t position)
{
	return gpuinfo_value_item_text(isa, "default_rounding_modes", position);
}

const char *gpuinfo_isa_get_base_profile_rounding_mode(const struct gpuinfo_isa *isa,
						       size_t position)
{
	return gpuinfo_value_item_text(isa, "base_profile_rounding_modes", position);
}
