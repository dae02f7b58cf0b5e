#include "client/compat/rocminfo-lines.h"

/* clang-format off */
#define TRUE_OR_FALSE .words = { "TRUE", "FALSE" }
#define YES_OR_NO .words = { "YES", "NO" }

const struct line system_lines[] = {
	{ "Runtime Version:", "version_major", DOTTED, UNPADDED, .words = { "version_minor" } },
	{ "Runtime Ext Version:", "ext_version_major", DOTTED, UNPADDED, .words = { "ext_version_minor" } },
	{ "System Timestamp Freq.:", "timestamp_frequency_hz", MEGAHERTZ, .flags = UNPADDED },
	{ "Sig. Max Wait Duration:", "signal_max_wait", TICKS, .flags = UNPADDED },
	{ "Machine Model:", "machine_model", .form = NAMES },
	{ "System Endianness:", "endianness", .form = NAMES },
	{ "Mwaitx:", "mwaitx", CHOICE, UNPADDED, .words = { "ENABLED", "DISABLED" } },
	{ "XNACK enabled:", "xnack_enabled", CHOICE, UNPADDED, YES_OR_NO },
	{ "DMAbuf Support:", "dmabuf", CHOICE, UNPADDED, YES_OR_NO },
	{ "VMM Support:", "virtual_memory_api", CHOICE, UNPADDED, YES_OR_NO },
	{ 0 },
};

const struct line agent_lines[] = {
	{ "Name:", "name", TEXT, .absent = "" },
	{ "Uuid:", "uuid", .form = UUID },
	{ "Marketing Name:", "product_name", TEXT, .absent = "" },
	{ "Vendor Name:", "vendor", .form = TEXT },
	{ "Feature:", "features", NAMES, .absent = "None specified", .words = { [2] = " & " } },
	{ "Profile:", "profile", NAMES, .words = { "", "_PROFILE" } },
	{ "Float Round Mode:", "rounding_mode", .form = NAMES },
	{ "Max Queue Number:", "queues_max", .form = WITH_HEX },
	{ "Queue Min Size:", "queue_min_size", .form = WITH_HEX },
	{ "Queue Max Size:", "queue_max_size", .form = WITH_HEX },
	{ "Queue Type:", "queue_type", .form = NAMES },
	{ "Node:", "hsa_node", .form = DECIMAL },
	{ "Device Type:", "device_type", .form = NAMES },
	{ "Cache Info:", "caches", .form = CACHES },
	{ "Chip ID:", "chip_id", WITH_HEX, .absent = "0(0x0)" },
	{ "ASIC Revision:", "asic_revision", WITH_HEX, .absent = "0(0x0)" },
	{ "Cacheline Size:", "cacheline_bytes", WITH_HEX, .absent = "0(0x0)" },
	{ "Max Clock Freq. (MHz):", "max_clock_mhz", DECIMAL, .absent = "0" },
	{ "BDFID:", "bdfid", DECIMAL, .absent = "0" },
	{ "Internal Node ID:", "driver_node_id", .form = DECIMAL },
	{ "Compute Unit:", "compute_units", DECIMAL, .absent = "0" },
	{ "SIMDs per CU:", "simds_per_cu", DECIMAL, .absent = "0" },
	{ "Shader Engines:", "shader_engines", DECIMAL, .absent = "0" },
	{ "Shader Arrs. per Eng.:", "shader_arrays_per_engine", DECIMAL, .absent = "0" },
	{ "WatchPts on Addr. Ranges:", "watch_points", .form = DECIMAL },
	{ "Coherent Host Access:", "coherent_host_access", CHOICE, TRUE_OR_FALSE },
	{ "Memory Properties:", "memory_properties", NAMES, .flags = UNPADDED },
	{ "Features:", "features", NAMES, UNPADDED, .absent = "None", .words = { "", " " } },
	{ "Fast F16 Operation:", "fast_f16", CHOICE, TRUE_OR_FALSE },
	{ "Wavefront Size:", "wavefront_size", .form = WITH_HEX },
	{ "Workgroup Max Size:", "workgroup_max_size", .form = WITH_HEX },
	{ "Workgroup Max Size per Dimension:", "workgroup_max_dim", .form = DIMENSIONS },
	{ "Max Waves Per CU:", "max_waves_per_cu", .form = WITH_HEX },
	{ "Max Work-item Per CU:", "max_workitems_per_cu", .form = WITH_HEX },
	{ "Grid Max Size:", "grid_max_size", .form = GRID_SIZE },
	{ "Grid Max Size per Dimension:", "grid_max_dim", .form = DIMENSIONS },
	{ "Max fbarriers/Workgrp:", "fbarrier_max_size", .form = DECIMAL },
	{ "Packet Processor uCode::", "ucode_version", UCODE, ONLY_GPU, .absent = "0" },
	{ "SDMA engine uCode::", "sdma_ucode_version", UCODE, ONLY_GPU, .absent = "0" },
	{ "IOMMU Support::", "iommu_support", .form = NAMES },
	{ 0 },
};

const struct line pool_lines[] = {
	{ "Segment:", "segment", .form = SEGMENT },
	{ "Size:", "size_bytes", .form = KB_HEX },
	{ "Allocatable:", "allocatable", CHOICE, TRUE_OR_FALSE },
	{ "Alloc Granule:", "granule_bytes", KB, .absent = "0KB" },
	{ "Alloc Recommended Granule:", "recommended_granule_bytes", KB, .absent = "0KB" },
	{ "Alloc Alignment:", "alignment_bytes", KB, .absent = "0KB" },
	{ "Accessible by all:", "accessible_by_all", CHOICE, TRUE_OR_FALSE },
	{ 0 },
};

const struct line isa_lines[] = {
	{ "Name:", "name", .form = TEXT },
	{ "Machine Models:", "machine_models", NAMES, .words = { "HSA_MACHINE_MODEL_", "", " " } },
	{ "Profiles:", "profiles", NAMES, .words = { "HSA_PROFILE_", "", " " } },
	{ "Default Rounding Mode:", "default_rounding_modes", NAMES, .words = { [2] = " " } },
	{ "Default Rounding Mode:", "base_profile_rounding_modes", NAMES, .words = { [2] = " " } },
	{ "Fast f16:", "fast_f16", CHOICE, TRUE_OR_FALSE },
	{ "Workgroup Max Size:", "workgroup_max_size", .form = WITH_HEX },
	{ "Workgroup Max Size per Dimension:", "workgroup_max_dim", .form = DIMENSIONS },
	{ "Grid Max Size:", "grid_max_size", .form = GRID_SIZE },
	{ "Grid Max Size per Dimension:", "grid_max_dim", .form = DIMENSIONS },
	{ "FBarrier Max Size:", "fbarrier_max_size", .form = DECIMAL },
	{ 0 },
};
/* clang-format on */
