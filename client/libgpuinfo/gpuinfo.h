/* SPDX-License-Identifier: MIT */
/*
 * libgpuinfo asks gpuinfod about a node's AMD GPUs; see libgpuinfo(3).
 *
 * Functions that return int give 0 or a negative errno, and set their outputs only on success.
 * The library prints nothing, raises no signal and has no global state. Use a client from one
 * thread at a time. A reply never changes, so any number of threads may read it.
 */
#ifndef GPUINFO_H
#define GPUINFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gpuinfo_client;
struct gpuinfo_reply;

/* The parts of a reply. */
struct gpuinfo_gpu;
struct gpuinfo_isa;
struct gpuinfo_link;
struct gpuinfo_problem;
struct gpuinfo_event;
struct gpuinfo_process;
struct gpuinfo_job;

/* The release of the library that is running, such as "1.2.3". The string is static. */
const char *gpuinfo_version(void);

/* ---- Connecting ---- */

/* Longer than the daemon's default deadline for its first probe, for which calls wait. */
#define GPUINFO_TIMEOUT_DEFAULT_MS 70000

/*
 * Connects to @path; if that is NULL, to $GPUINFO_SOCKET or else the default socket. It never
 * waits. The caller owns *out. -ENOENT or -ECONNREFUSED: no daemon. -ENAMETOOLONG: @path does not
 * fit a socket.
 *
 * After fork(), both processes may use the client and both must close it. The child gets a
 * connection of its own, and keeps any subscription. Results that were still due go to the parent.
 */
int gpuinfo_client_open(const char *path, struct gpuinfo_client **out);
void gpuinfo_client_close(struct gpuinfo_client *client); /* accepts NULL */

/*
 * Makes a client of @fd, a non-blocking socket that is already connected to a daemon, and takes
 * the descriptor even on failure. The caller owns *out. Such a client cannot connect again: after a
 * timeout, after the daemon has gone, and in the child of a fork(), calls give -ECONNRESET.
 */
int gpuinfo_client_adopt(int fd, struct gpuinfo_client **out);

/* Limits the whole of each later call. Negative means no limit. */
void gpuinfo_client_set_timeout(struct gpuinfo_client *client, int timeout_ms);

/* The cause of the last failure in words, valid until the client's next use. Never NULL. */
const char *gpuinfo_client_get_error(const struct gpuinfo_client *client);

/* ---- Calls with JSON text ---- */

/*
 * Calls any method of gpuinfo-protocol(7). @params is a JSON object as text, or NULL. *result is
 * the result's JSON text, unparsed and NUL-terminated, valid until the client's next use. @len
 * may be NULL. If the daemon has restarted, the call reconnects once; but "clear" is never repeated
 * after the daemon may have seen it.
 *
 * -EINVAL: bad params. -EOPNOTSUPP: no such method. -E2BIG: past a limit. -ENODATA: the answer is
 * not known. -EPERM: not allowed for this user. -EBUSY: too many connections. -ETIMEDOUT.
 * -ECONNRESET: the daemon went away. -EPROTO: it made no sense. The client stays usable after each.
 */
int gpuinfo_client_call(struct gpuinfo_client *client, const char *method, const char *params,
			const char **result, size_t *len);

/*
 * The same in two halves, for an event loop; neither ever waits. Send, wait until the descriptor is
 * readable, then receive until that gives -EAGAIN. Results come in the order of their requests.
 *
 * What cannot be sent at once is queued, and goes out during later sends and receives. Sending
 * gives -EAGAIN while 16 MiB are queued. Either half may change the descriptor, and after a lost
 * connection it is -1 until the next send. Only poll it, for reading.
 */
int gpuinfo_client_send(struct gpuinfo_client *client, const char *method, const char *params);
int gpuinfo_client_get_fd(const struct gpuinfo_client *client);
int gpuinfo_client_receive(struct gpuinfo_client *client, const char **result, size_t *len);

/*
 * Receives, and waits for that up to the client's timeout. After -ETIMEDOUT, a client that waited
 * only for a change is still subscribed; one that had results due has lost its connection.
 */
int gpuinfo_client_wait(struct gpuinfo_client *client, const char **result, size_t *len);

/*
 * Sends "subscribe". Receiving then gives the node's state now and after each change. Subscribe
 * again after -ECONNRESET. While a client is subscribed or has results to receive,
 * gpuinfo_client_call() and the typed calls give -EINPROGRESS: use a second client.
 */
int gpuinfo_client_subscribe(struct gpuinfo_client *client);

/*
 * This process's environment and device access as JSON, for the "caller" param of a raw call.
 * Opens no device. The caller frees *json with free(). Not safe beside setenv() in another thread.
 */
int gpuinfo_caller_describe(char **json);

/* ---- Typed calls ---- */

/*
 * These fail as gpuinfo_client_call() does, and the caller owns *out. An argument that narrows the
 * answer may be NULL or 0. A list of strings ends with NULL. @where lists terms such as
 * "vram_gib>=64". A GPU is named by its index or its PCI address: "3" or "0000:03:00.0". @since is
 * an age such as "12h", or a time in RFC 3339.
 */

/* For match and pick: answer for the whole node, not for this process's view of it. */
#define GPUINFO_IGNORE_ENV 1U
/* For match: go by the rule that Debian and Gentoo patch in. */
#define GPUINFO_RELAXED 2U
/* For pick: only GPUs that nothing is using. */
#define GPUINFO_FREE 4U
/* For status and pick: read the sensors now, rather than share readings up to a second old. */
#define GPUINFO_FRESH 8U
/* For status: only the GPUs in this process's view. */
#define GPUINFO_MINE 16U

/* The inventory: GPUs with their ISAs, links, problems, and whether the node is healthy. */
int gpuinfo_client_query(struct gpuinfo_client *client, const char *const *where,
			 struct gpuinfo_reply **out);

/* Only the GPUs' places, and the links between them. */
int gpuinfo_client_topology(struct gpuinfo_client *client, struct gpuinfo_reply **out);

/*
 * Whether code for one of @targets, such as "gfx90a,gfx942", loads on each GPU. @rocm is a release
 * such as "6.4", or NULL for the node's runtime. The reply and each of its GPUs have a verdict.
 */
int gpuinfo_client_match(struct gpuinfo_client *client, const char *targets, const char *rocm,
			 unsigned int flags, struct gpuinfo_reply **out);

/*
 * Chooses @count well-connected GPUs that have no error, and whose indices are not in @exclude. The
 * reply has the text "rocr_visible_devices"; or, if there are too few, no GPUs and a "reason".
 */
int gpuinfo_client_pick(struct gpuinfo_client *client, unsigned int count, const char *const *where,
			const unsigned int *exclude, size_t exclude_count, unsigned int flags,
			struct gpuinfo_reply **out);

/* The readings, with one entry for each physical GPU. */
int gpuinfo_client_status(struct gpuinfo_client *client, const char *const *where,
			  unsigned int flags, struct gpuinfo_reply **out);

/* Whether the node is healthy, and its problems. Fewer physical GPUs than @expect is an error. */
int gpuinfo_client_health(struct gpuinfo_client *client, unsigned int expect,
			  struct gpuinfo_reply **out);

/*
 * The node's history, oldest first. @after is the id of an event that is already known. If older
 * events were left out to keep to @limit, or to 1000 without one, the reply's "truncated" is true.
 */
int gpuinfo_client_events(struct gpuinfo_client *client, const char *since, const char *gpu,
			  uint64_t after, unsigned int limit, struct gpuinfo_reply **out);

/*
 * Accepts the damage that stands on @gpus with one of @codes. NULL means all, and an empty list is
 * -EINVAL. The reply's problems are those that were cleared. Only for root and the daemon's user.
 * After -ECONNRESET or -ETIMEDOUT it may have happened or not; the node's health tells which.
 */
int gpuinfo_client_clear(struct gpuinfo_client *client, const char *const *gpus,
			 const char *const *codes, struct gpuinfo_reply **out);

/*
 * The processes that are on the GPUs now. @job is a job's id. The reply's "hidden" counts those
 * whose owner this caller may not know; a search by job cannot find them.
 */
int gpuinfo_client_processes(struct gpuinfo_client *client, const char *gpu, const char *job,
			     struct gpuinfo_reply **out);

/* How running and finished jobs have used their GPUs, oldest first. @limit is as for events. */
int gpuinfo_client_jobs(struct gpuinfo_client *client, const char *id, const char *gpu,
			const char *since, unsigned int limit, struct gpuinfo_reply **out);

/* gpuinfo_client_receive() with a parsed reply. It never waits. */
int gpuinfo_client_receive_reply(struct gpuinfo_client *client, struct gpuinfo_reply **out);

/* ---- Replies ---- */

/* Makes a reply from a raw result or a saved inventory. The caller owns *out. -EPROTO: bad JSON. */
int gpuinfo_reply_parse(const char *json, size_t len, struct gpuinfo_reply **out);
void gpuinfo_reply_free(struct gpuinfo_reply *reply); /* accepts NULL */

/*
 * Whatever the getters return lasts as long as its reply. An unknown value gives NULL or -ENODATA,
 * as do a position past the end of a list and a NULL object; a value of another type gives NULL or
 * -EINVAL. Times are in seconds since 1970.
 */

/* Any member, by a path such as "runtime.description" or "gpus.0.caches.1.size_bytes". */
const char *gpuinfo_reply_get_text(const struct gpuinfo_reply *reply, const char *path);
int gpuinfo_reply_get_uint(const struct gpuinfo_reply *reply, const char *path, uint64_t *out);
int gpuinfo_reply_get_real(const struct gpuinfo_reply *reply, const char *path, double *out);
int gpuinfo_reply_get_bool(const struct gpuinfo_reply *reply, const char *path, bool *out);
/* The number of elements in the array at @path. */
int gpuinfo_reply_get_length(const struct gpuinfo_reply *reply, const char *path, size_t *out);

/* Compare a verdict with these by name. Only GPUINFO_VERDICT_YES means yes. */
enum gpuinfo_verdict {
	GPUINFO_VERDICT_UNKNOWN = 0,
	GPUINFO_VERDICT_NO = 1,
	GPUINFO_VERDICT_YES = 2,
};

/* The answer of match, for all the GPUs and for one. */
enum gpuinfo_verdict gpuinfo_reply_get_verdict(const struct gpuinfo_reply *reply);
enum gpuinfo_verdict gpuinfo_gpu_get_verdict(const struct gpuinfo_gpu *gpu);

/* Whether the node is fit for jobs, from health, a subscription or an inventory. */
enum gpuinfo_verdict gpuinfo_reply_get_healthy(const struct gpuinfo_reply *reply);

#define GPUINFO_CHANGED_INVENTORY 1U
#define GPUINFO_CHANGED_HEALTH 2U

/* What has changed since a subscription's previous reply. It is 0 for the first. */
unsigned int gpuinfo_reply_get_changes(const struct gpuinfo_reply *reply);

/* ---- GPUs ---- */

size_t gpuinfo_reply_get_gpu_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_gpu *gpuinfo_reply_get_gpu(const struct gpuinfo_reply *reply, size_t position);

/* Any field or reading of gpuinfo-fields(7), by a path such as "caches.0.size_bytes". */
const char *gpuinfo_gpu_get_text(const struct gpuinfo_gpu *gpu, const char *path);
int gpuinfo_gpu_get_uint(const struct gpuinfo_gpu *gpu, const char *path, uint64_t *out);
int gpuinfo_gpu_get_real(const struct gpuinfo_gpu *gpu, const char *path, double *out);
int gpuinfo_gpu_get_bool(const struct gpuinfo_gpu *gpu, const char *path, bool *out);
int gpuinfo_gpu_get_length(const struct gpuinfo_gpu *gpu, const char *path, size_t *out);

/* The everyday fields of the inventory. */
bool gpuinfo_gpu_is_usable(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_name(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_target_id(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_vendor(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_product_name(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_uuid(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_pci_address(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_render_node(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_serial_number(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_part_number(const struct gpuinfo_gpu *gpu);
int gpuinfo_gpu_get_index(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_partition(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_numa_node(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_compute_units(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_wavefront_size(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_vram_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_virtual_function(const struct gpuinfo_gpu *gpu, bool *out);
/* An RDMA device, such as "mlx5_0". */
const char *gpuinfo_gpu_get_nearest_nic(const struct gpuinfo_gpu *gpu, size_t position);
/* @name is that of a firmware, such as "smc". */
const char *gpuinfo_gpu_get_firmware_version(const struct gpuinfo_gpu *gpu, const char *name);

/* The everyday readings of status. The memory is the pool that jobs allocate from. */
int gpuinfo_gpu_get_responding(const struct gpuinfo_gpu *gpu, bool *out);
int gpuinfo_gpu_get_busy_percent(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_memory_used_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_memory_total_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_power_watts(const struct gpuinfo_gpu *gpu, double *out);
int gpuinfo_gpu_get_energy_joules(const struct gpuinfo_gpu *gpu, double *out);
/* @sensor is "edge", "junction" or "mem". */
int gpuinfo_gpu_get_temperature_celsius(const struct gpuinfo_gpu *gpu, const char *sensor,
					double *out);
/* @clock is "sclk" for the shaders, or "mclk" for the memory. */
int gpuinfo_gpu_get_clock_hz(const struct gpuinfo_gpu *gpu, const char *clock, uint64_t *out);
/* Whether @reason holds the clocks down: "power", "current", "thermal" or "other". */
int gpuinfo_gpu_get_throttled(const struct gpuinfo_gpu *gpu, const char *reason, bool *out);

/* ---- ISAs ---- */

/* The GPU's own ISA comes first. */
size_t gpuinfo_gpu_get_isa_count(const struct gpuinfo_gpu *gpu);
const struct gpuinfo_isa *gpuinfo_gpu_get_isa(const struct gpuinfo_gpu *gpu, size_t position);

const char *gpuinfo_isa_get_name(const struct gpuinfo_isa *isa);
int gpuinfo_isa_get_generic(const struct gpuinfo_isa *isa, bool *out);
int gpuinfo_isa_get_fast_f16(const struct gpuinfo_isa *isa, bool *out);
int gpuinfo_isa_get_workgroup_max_size(const struct gpuinfo_isa *isa, uint64_t *out);
int gpuinfo_isa_get_workgroup_max_dim(const struct gpuinfo_isa *isa, uint64_t out[3]);
int gpuinfo_isa_get_grid_max_size(const struct gpuinfo_isa *isa, uint64_t *out);
int gpuinfo_isa_get_grid_max_dim(const struct gpuinfo_isa *isa, uint64_t out[3]);
int gpuinfo_isa_get_fbarrier_max_size(const struct gpuinfo_isa *isa, uint64_t *out);

/* Each of these lists names, such as "large", "base" or "near", and gives NULL past the last. */
const char *gpuinfo_isa_get_machine_model(const struct gpuinfo_isa *isa, size_t position);
const char *gpuinfo_isa_get_profile(const struct gpuinfo_isa *isa, size_t position);
const char *gpuinfo_isa_get_default_rounding_mode(const struct gpuinfo_isa *isa, size_t position);
const char *gpuinfo_isa_get_base_profile_rounding_mode(const struct gpuinfo_isa *isa,
						       size_t position);

/* ---- Links ---- */

enum gpuinfo_link_type {
	GPUINFO_LINK_NONE = 0,
	GPUINFO_LINK_XGMI = 1,
	GPUINFO_LINK_PCIE = 2,
	GPUINFO_LINK_OTHER = 3,
};

/* @from and @to are the indices of GPUs. NULL if they have no link, or are the same GPU. */
const struct gpuinfo_link *gpuinfo_reply_get_link(const struct gpuinfo_reply *reply, size_t from,
						  size_t to);

enum gpuinfo_link_type gpuinfo_link_get_type(const struct gpuinfo_link *link);
/* The driver's measure of distance. Lower is nearer. */
int gpuinfo_link_get_weight(const struct gpuinfo_link *link, uint64_t *out);
int gpuinfo_link_get_bandwidth_mb_s(const struct gpuinfo_link *link, uint64_t *out);

/* ---- Problems ---- */

enum gpuinfo_severity {
	GPUINFO_SEVERITY_NONE = 0,    /* for an event that is not about a problem */
	GPUINFO_SEVERITY_WARNING = 1, /* jobs run slower, or are at risk */
	GPUINFO_SEVERITY_ERROR = 2,   /* jobs would fail, or get wrong results */
};

size_t gpuinfo_reply_get_problem_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_problem *gpuinfo_reply_get_problem(const struct gpuinfo_reply *reply,
							size_t position);

/* gpuinfod(8) lists the codes. */
const char *gpuinfo_problem_get_code(const struct gpuinfo_problem *problem);
enum gpuinfo_severity gpuinfo_problem_get_severity(const struct gpuinfo_problem *problem);
const char *gpuinfo_problem_get_message(const struct gpuinfo_problem *problem);
int gpuinfo_problem_get_since(const struct gpuinfo_problem *problem, int64_t *out);
/* The card that has the problem, if it is just one. */
const char *gpuinfo_problem_get_pci_address(const struct gpuinfo_problem *problem);
/* Lists the GPUs that have it. */
int gpuinfo_problem_get_gpu_index(const struct gpuinfo_problem *problem, size_t position,
				  uint64_t *out);

/* ---- Events ---- */

size_t gpuinfo_reply_get_event_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_event *gpuinfo_reply_get_event(const struct gpuinfo_reply *reply,
						    size_t position);

int gpuinfo_event_get_id(const struct gpuinfo_event *event, uint64_t *out);
int gpuinfo_event_get_time(const struct gpuinfo_event *event, int64_t *out);
/* Such as "problem_began" or "gpu_removed"; gpuinfo-protocol(7) lists the kinds. */
const char *gpuinfo_event_get_kind(const struct gpuinfo_event *event);
const char *gpuinfo_event_get_message(const struct gpuinfo_event *event);
const char *gpuinfo_event_get_pci_address(const struct gpuinfo_event *event);
int gpuinfo_event_get_gpu_index(const struct gpuinfo_event *event, size_t position, uint64_t *out);
/* Of the problem that began, ended or was cleared. */
const char *gpuinfo_event_get_code(const struct gpuinfo_event *event);
enum gpuinfo_severity gpuinfo_event_get_severity(const struct gpuinfo_event *event);
/* The user who cleared it. */
int gpuinfo_event_get_uid(const struct gpuinfo_event *event, uint64_t *out);

/* ---- Processes and jobs ---- */

size_t gpuinfo_reply_get_process_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_process *gpuinfo_reply_get_process(const struct gpuinfo_reply *reply,
							size_t position);

/* Where other users' processes are private, those have only a PID and GPUs. */
int gpuinfo_process_get_pid(const struct gpuinfo_process *process, uint64_t *out);
int gpuinfo_process_get_uid(const struct gpuinfo_process *process, uint64_t *out);
const char *gpuinfo_process_get_name(const struct gpuinfo_process *process);
const char *gpuinfo_process_get_user(const struct gpuinfo_process *process);
/* This job has only a kind and an id. */
const struct gpuinfo_job *gpuinfo_process_get_job(const struct gpuinfo_process *process);

/* Each of these GPUs has its index, and as its vram_bytes what the process has allocated there. */
size_t gpuinfo_process_get_gpu_count(const struct gpuinfo_process *process);
const struct gpuinfo_gpu *gpuinfo_process_get_gpu(const struct gpuinfo_process *process,
						  size_t position);

size_t gpuinfo_reply_get_job_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_job *gpuinfo_reply_get_job(const struct gpuinfo_reply *reply, size_t position);

/* "slurm", "pbs", "kubernetes", "docker", "podman" or "systemd". */
const char *gpuinfo_job_get_kind(const struct gpuinfo_job *job);
const char *gpuinfo_job_get_id(const struct gpuinfo_job *job);
int gpuinfo_job_get_started(const struct gpuinfo_job *job, int64_t *out);
/* -ENODATA while it runs. */
int gpuinfo_job_get_ended(const struct gpuinfo_job *job, int64_t *out);

/*
 * Each of these GPUs has its index, its PCI address and the energy that it drew for the job. The
 * other figures, such as "mean_busy_percent" and "peak_vram_bytes", are read by their paths.
 */
size_t gpuinfo_job_get_gpu_count(const struct gpuinfo_job *job);
const struct gpuinfo_gpu *gpuinfo_job_get_gpu(const struct gpuinfo_job *job, size_t position);

#ifdef __cplusplus
}
#endif

#endif
