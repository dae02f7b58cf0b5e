/*
 * Every metric; gpuinfo-exporter(8) lists the same. Readings carry only the PCI address, which
 * names a physical GPU once and outlasts repartitioning and the loss of its neighbours.
 */
#include "client/common/metrics/families.h"

/* clang-format off */
#define FAMILIES(...) ((const struct family[]){ __VA_ARGS__, { 0 } })
#define EACH_GPU { "gpus", LABELS("index", "pci_address") }
#define EACH_PHYSICAL_GPU { "gpus", LABELS("pci_address") }
#define BY_DIMENSION .position_label = "dimension", .position_names = NAMES("x", "y", "z")

const struct scope up_scopes[] = {
	{ .families = FAMILIES({ "up", "up", .help = "Whether gpuinfod answered" }) },
	{ 0 },
};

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
	{ "isa_workgroup_max_dim", "workgroup_max_dim", "Most work-items along a workgroup",
	  BY_DIMENSION },
	{ "isa_grid_max_size", "grid_max_size", .help = "Most work-items in a grid" },
	{ "isa_grid_max_dim", "grid_max_dim", "Most work-items along a grid", BY_DIMENSION },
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
				      "memory_partition_mode", "serial_number", "part_number") }),
	  { { "gpus", LABELS("physical_index", "pci_address") } } },
	{ FAMILIES({ "gpu_virtual_function", "virtual_function",
		     .help = "Whether it is an SR-IOV virtual function" }),
	  { EACH_PHYSICAL_GPU } },
	{ FAMILIES({ "gpu_firmware_info", NULL, "A firmware of the GPU", .labels = LABELS("version") }),
	  { EACH_PHYSICAL_GPU, { "firmware", LABELS("firmware=name") } } },
	{ FAMILIES({ "gpu_nearest_nic_info", .help = "One of the RDMA devices nearest to it" }),
	  { EACH_PHYSICAL_GPU, { "nearest_nics", LABELS("nic") } } },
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
	{ "gpu_partition_busy_ratio", "partition_busy_percent", "Shader load of a partition",
	  .factor = 1e-2, .position_label = "partition" },
	{ "gpu_memory_used_bytes", "memory_used_bytes", .help = "In use of the memory for jobs" },
	{ "gpu_memory_total_bytes", "memory_total_bytes", .help = "All the memory for jobs" },
	{ "gpu_vram_used_bytes", "vram_used_bytes", .help = "VRAM in use" },
	{ "gpu_vram_total_bytes", "vram_total_bytes", .help = "All VRAM" },
	{ "gpu_gtt_used_bytes", "gtt_used_bytes", .help = "System memory in use" },
	{ "gpu_power_watts", "power_watts", .help = "Power drawn" },
	{ "gpu_power_cap_watts", "power_cap_watts", .help = "Power limit" },
	{ "gpu_power_cap_default_watts", "power_cap_default_watts", .help = "Default power limit" },
	{ "gpu_energy_joules_total", "energy_joules", .help = "Energy drawn" },
	{ "gpu_fan_rpm", "fan_rpm", .help = "Fan speed" },
	{ "gpu_pcie_transfers_per_second", "pcie_speed_gt_s", "PCIe link speed", .factor = 1e9 },
	{ "gpu_pcie_lanes", "pcie_width", .help = "PCIe link width" },
	{ "gpu_pcie_max_transfers_per_second", "pcie_max_speed_gt_s",
	  "Highest PCIe link speed that both ends allow", .factor = 1e9 },
	{ "gpu_pcie_max_lanes", "pcie_max_width", .help = "Widest PCIe link that both ends allow" },
	{ "gpu_pcie_replays_total", "pcie_replays", .help = "PCIe packets that were sent again" },
	{ "gpu_pcie_recoveries_total", "pcie_recoveries", .help = "Retrainings of the PCIe link" },
	{ "gpu_aer_correctable_errors_total", "aer_correctable", .help = "Corrected PCIe errors" },
	{ "gpu_aer_nonfatal_errors_total", "aer_nonfatal",
	  .help = "Uncorrected PCIe errors that left the link working" },
	{ "gpu_aer_fatal_errors_total", "aer_fatal", .help = "PCIe errors that broke the link" },
	{ "gpu_ras_fatal_events_total", "ras_fatal_events", .help = "Fatal hardware errors" },
	{ "gpu_ras_poison_events_total", "ras_poison_events",
	  .help = "Times that corrupt data was marked or used" },
	{ "gpu_bad_pages", "bad_pages", .help = "VRAM pages that were found bad" },
	{ "gpu_bad_pages_pending", "bad_pages_pending", .help = "Bad pages that wait to be retired" },
	{ "gpu_bad_pages_failed", "bad_pages_failed", .help = "Bad pages that could not be retired" },
	{ "gpu_bad_pages_limit", "bad_pages_limit", .help = "Most bad pages that the driver allows" },
	{ 0 },
};

static const struct family temperature_families[] = {
	{ "gpu_temperature_celsius", "celsius", .help = "Temperature" },
	{ "gpu_temperature_critical_celsius", "critical_celsius", .help = "The sensor's own limit" },
	{ 0 },
};

static const struct family throttle_families[] = {
	{ "gpu_throttled", "active", .help = "Whether this reason holds the clocks down" },
	{ "gpu_throttled_ratio", "percent", "Share of recent time that it did", .factor = 1e-2 },
	{ "gpu_throttled_seconds_total", "seconds", .help = "Time that it did" },
	{ 0 },
};

static const struct family xgmi_families[] = {
	{ "gpu_xgmi_link_up", "up", .help = "Whether the XGMI link works" },
	{ "gpu_xgmi_read_bytes_total", "read_bytes", .help = "Data read over the XGMI link" },
	{ "gpu_xgmi_written_bytes_total", "written_bytes", .help = "Data written over the XGMI link" },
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
	{ temperature_families, { EACH_PHYSICAL_GPU, { "temperatures", LABELS("sensor=label") } } },
	{ FAMILIES({ "gpu_clock_hertz", "hz", .help = "Clock; sclk for shaders, mclk for memory" }),
	  { EACH_PHYSICAL_GPU, { "clocks", LABELS("clock=label") } } },
	{ ecc_families, { EACH_PHYSICAL_GPU, { "ecc", LABELS("block") } } },
	{ throttle_families, { EACH_PHYSICAL_GPU, { "throttle", LABELS("reason") } } },
	{ xgmi_families, { EACH_PHYSICAL_GPU, { "xgmi_links", LABELS("port") } } },
	{ FAMILIES({ "gpu_ras_unreadable_info", .help = "A file of error counts that is unreadable" }),
	  { EACH_PHYSICAL_GPU, { "ras_unreadable", LABELS("file") } } },
	{ FAMILIES({ "gpu_coredump_info", .help = "A device coredump that a hang or reset left" }),
	  { EACH_PHYSICAL_GPU, { "coredump", LABELS("coredump") } } },
	{ 0 },
};

static const struct family health_families[] = {
	{ "healthy", "healthy", .help = "Whether the node is fit for jobs; absent if that is not known" },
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

static const struct family job_families[] = {
	{ "gpu_job_info", .help = "A job that has a process on the GPU" },
	{ "gpu_job_vram_bytes", "vram_bytes", .help = "Memory that the job has allocated there" },
	{ 0 },
};

/* These read the summary of the processes. Prometheus keeps the label "job" for itself. */
const struct scope processes_scopes[] = {
	{ FAMILIES({ "gpu_processes", "processes", .help = "Processes that use the GPU" }),
	  { EACH_GPU } },
	{ job_families, { EACH_GPU, { "jobs", LABELS("job_kind=kind", "job_id=id") } } },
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
