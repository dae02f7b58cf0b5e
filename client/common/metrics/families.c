/*
 * Every metric; gpuinfo-exporter(8) lists the same. Readings carry only the PCI address, which
 * names a physical GPU once and outlasts repartitioning and the loss of its neighbours.
 */
#include "client/common/metrics/family.h"

/* clang-format off */
#define FAMILIES(...) ((const struct family[]){ __VA_ARGS__, { 0 } })
#define EACH_GPU { "gpus", LABELS("index", "pci_address") }
#define EACH_PHYSICAL_GPU { "gpus", LABELS("pci_address") }

static const struct family gpu_families[] = {
	{ "gpu_info", NULL, "A GPU or partition, as a job sees it",
	  .labels = LABELS("name", "target_id", "product_name", "uuid", "physical_index", "partition",
			   "render_node", "numa_node") },
	{ "gpu_usable", "usable", .help = "Whether the runtime can use it" },
	{ "gpu_memory_bytes", "vram_bytes", .help = "Memory that a job can use; a partition's share" },
	{ "gpu_compute_units", "compute_units", .help = "Compute units" },
	{ "gpu_wavefront_size", "wavefront_size", .help = "Work-items in a wavefront" },
	{ "gpu_lds_bytes", "lds_bytes", .help = "Local data share for one workgroup" },
	{ "gpu_max_clock_hertz", "max_clock_mhz", "Highest shader clock", .factor = 1e6 },
	{ 0 },
};

static const struct family isa_families[] = {
	{ "isa_fast_f16", "fast_f16", .help = "Whether f16 is at least as fast as f32" },
	{ "isa_workgroup_max_size", "workgroup_max_size", .help = "Most work-items in a workgroup" },
	{ "isa_workgroup_max_dim", "workgroup_max_dim", .help = "Most work-items along a workgroup" },
	{ "isa_grid_max_size", "grid_max_size", .help = "Most work-items in a grid" },
	{ "isa_grid_max_dim", "grid_max_dim", .help = "Most work-items along a grid" },
	{ "isa_fbarrier_max_size", "fbarrier_max_size", .help = "Most fbarriers in a workgroup" },
	{ 0 },
};

const struct scope query_scopes[] = {
	{ FAMILIES({ "runtime_info", NULL, "The HSA runtime",
		     .labels = LABELS("description", "rocm_release", "build", "path") }),
	  { { "runtime", NULL } } },
	{ FAMILIES({ "driver_info", NULL, "The kernel driver",
		     .labels = LABELS("name", "version", "kernel") }),
	  { { "driver", NULL } } },
	{ FAMILIES({ "physical_gpu_info", NULL, "A physical GPU, however it is partitioned",
		     .labels = LABELS("name", "product_name", "vbios", "compute_partition_mode",
				      "memory_partition_mode") }),
	  { { "gpus", LABELS("physical_index", "pci_address") } } },
	{ gpu_families, { EACH_GPU } },
	{ FAMILIES({ "gpu_isa_info", .help = "An ISA that the GPU runs" }),
	  { EACH_GPU, { "isas", LABELS("isa=name") } } },
	{ isa_families, { { "gpus", NULL }, { "isas", LABELS("isa=name") } } },
	{ 0 },
};

static const struct family reading_families[] = {
	{ "gpu_responding", "responding", .help = "Whether its sensors answer" },
	{ "gpu_suspended", "power_state", "Whether it sleeps to save power", .equals = "suspended" },
	{ "gpu_busy_ratio", "busy_percent", "Shader load", .factor = 1e-2 },
	{ "gpu_memory_busy_ratio", "memory_busy_percent", "Memory load", .factor = 1e-2 },
	{ "gpu_vram_used_bytes", "vram_used_bytes", .help = "VRAM in use" },
	{ "gpu_vram_total_bytes", "vram_total_bytes", .help = "All VRAM" },
	{ "gpu_gtt_used_bytes", "gtt_used_bytes", .help = "System memory in use" },
	{ "gpu_power_watts", "power_watts", .help = "Power drawn" },
	{ "gpu_power_cap_watts", "power_cap_watts", .help = "Power limit" },
	{ "gpu_pcie_transfers_per_second", "pcie_speed_gt_s", "PCIe link speed", .factor = 1e9 },
	{ "gpu_pcie_lanes", "pcie_width", .help = "PCIe link width" },
	{ 0 },
};

static const struct family ecc_families[] = {
	{ "gpu_ecc_uncorrectable_errors_total", "uncorrectable", .help = "Uncorrectable ECC errors" },
	{ "gpu_ecc_correctable_errors_total", "correctable", .help = "Correctable ECC errors" },
	{ "gpu_ecc_deferred_errors_total", "deferred", .help = "Deferred ECC errors" },
	{ 0 },
};

const struct scope status_scopes[] = {
	{ reading_families, { EACH_PHYSICAL_GPU } },
	{ FAMILIES({ "gpu_temperature_celsius", "celsius", .help = "Temperature" }),
	  { EACH_PHYSICAL_GPU, { "temperatures", LABELS("sensor=label") } } },
	{ FAMILIES({ "gpu_clock_hertz", "hz", .help = "Clock; sclk for shaders, mclk for memory" }),
	  { EACH_PHYSICAL_GPU, { "clocks", LABELS("clock=label") } } },
	{ ecc_families, { EACH_PHYSICAL_GPU, { "ecc", LABELS("block") } } },
	{ 0 },
};

static const struct family health_families[] = {
	{ "healthy", "healthy", .help = "Whether the node is fit for jobs; absent while a probe is due" },
	{ "usable_physical_gpus", "usable_physical_gpus",
	  .help = "Physical GPUs whose partitions are all usable" },
	{ 0 },
};

const struct scope health_scopes[] = {
	{ .families = health_families },
	{ FAMILIES({ "problem", .help = "A problem that 'gpuinfo-cli health' explains" }),
	  { { "problems", LABELS("code", "severity", "pci_address") } } },
	{ 0 },
};

static const struct family daemon_families[] = {
	{ "daemon_info", NULL, "The daemon", .labels = LABELS("version") },
	{ "daemon_generation", "generation", .help = "Rises at each change of the inventory" },
	{ "daemon_probes_total", "probes", .help = "Probes of the runtime" },
	{ "daemon_probe_failures_total", "probe_failures", .help = "Probes that failed" },
	{ "daemon_last_probe_duration_seconds", "last_probe_ms", "Time that the last probe took",
	  .factor = 1e-3 },
	{ "daemon_requests_total", "requests", .help = "Requests" },
	{ "daemon_request_errors_total", "request_errors", .help = "Requests that got an error" },
	{ "daemon_connections", "connections", .help = "Open connections" },
	{ "daemon_connections_accepted_total", "connections_accepted", .help = "Connections accepted" },
	{ "daemon_connections_refused_total", "connections_refused",
	  .help = "Connections refused at a limit" },
	{ "daemon_connections_dropped_total", "connections_dropped",
	  .help = "Connections that the daemon cut off" },
	{ "daemon_subscribers", "subscribers", .help = "Subscribed connections" },
	{ 0 },
};

const struct scope stats_scopes[] = {
	{ .families = daemon_families },
	{ 0 },
};
/* clang-format on */
