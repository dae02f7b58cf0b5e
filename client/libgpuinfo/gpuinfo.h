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
struct gpuinfo_gpu;
struct gpuinfo_isa;

/* Longer than the daemon's default deadline for its first probe, for which calls wait. */
#define GPUINFO_TIMEOUT_DEFAULT_MS 70000

/*
 * Connects to @path; if that is NULL, to $GPUINFO_SOCKET or else the default socket. The caller
 * owns *out. -ENOENT or -ECONNREFUSED: no daemon. -ENAMETOOLONG: @path does not fit a socket.
 * It does not wait; if the daemon's backlog is full, the first request connects instead.
 */
int gpuinfo_client_open(const char *path, struct gpuinfo_client **out);
void gpuinfo_client_close(struct gpuinfo_client *client); /* accepts NULL */

/* Limits the whole of each later call. Negative means no limit. */
void gpuinfo_client_set_timeout(struct gpuinfo_client *client, int timeout_ms);

/* The cause of the last failure in words, valid until the client's next use. Never NULL. */
const char *gpuinfo_client_get_error(const struct gpuinfo_client *client);

/*
 * Calls any method of gpuinfo-protocol(7). @params is a JSON object as text, or NULL. *result is
 * the result's JSON text, unparsed and NUL-terminated, valid until the client's next use. @len
 * may be NULL. If the daemon has restarted, the call reconnects once.
 *
 * -EINVAL: bad params. -EOPNOTSUPP: no such method. -E2BIG: past a limit. -ENODATA: the GPUs are
 * not known yet, or the probe failed. -EBUSY: too many connections. -ETIMEDOUT. -ECONNRESET: the
 * daemon went away. -EPROTO: it made no sense. The client stays usable after each of these.
 */
int gpuinfo_client_call(struct gpuinfo_client *client, const char *method, const char *params,
			const char **result, size_t *len);

/*
 * The same in two halves, for an event loop. Send, wait until the descriptor is readable, then
 * receive until that gives -EAGAIN. Results come in the order of their requests. Either may
 * change the descriptor, and after a lost connection it is -1 until the next send.
 */
int gpuinfo_client_send(struct gpuinfo_client *client, const char *method, const char *params);
int gpuinfo_client_get_fd(const struct gpuinfo_client *client);
int gpuinfo_client_receive(struct gpuinfo_client *client, const char **result, size_t *len);

/*
 * Sends "subscribe". gpuinfo_client_receive() then gives the node's state now and after each
 * change of inventory or health. Subscribe again after -ECONNRESET. While a client is subscribed
 * or has results to receive, the calls that wait give -EINPROGRESS: use a second client.
 */
int gpuinfo_client_subscribe(struct gpuinfo_client *client);

/*
 * The typed calls fail as gpuinfo_client_call() does. The caller owns *out. @where is NULL or a
 * list of terms, such as "vram_gib>=64", that ends with NULL.
 */
int gpuinfo_client_query(struct gpuinfo_client *client, const char *const *where,
			 struct gpuinfo_reply **out);

/* Answer for the whole node, not for this process's environment and device access. */
#define GPUINFO_IGNORE_ENV 1U
/* Match by the rule that Debian and Gentoo patch in. */
#define GPUINFO_RELAXED 2U

/*
 * Whether code for one of @targets, such as "gfx90a,gfx942", loads on each GPU. @rocm is a release
 * such as "6.4", or NULL for the node's runtime. The reply and each of its GPUs have a "verdict".
 */
int gpuinfo_client_match(struct gpuinfo_client *client, const char *targets, const char *rocm,
			 unsigned int flags, struct gpuinfo_reply **out);

/*
 * Chooses @count well-connected GPUs whose indices are not in @exclude. The reply has the text
 * "rocr_visible_devices"; or, if there are too few, no GPUs and a "reason".
 */
int gpuinfo_client_pick(struct gpuinfo_client *client, unsigned int count, const char *const *where,
			const unsigned int *exclude, size_t exclude_count, unsigned int flags,
			struct gpuinfo_reply **out);

/*
 * This process's environment and device access as JSON, for the "caller" param of a raw call.
 * Opens no device. The caller frees *json with free(). Not safe beside setenv() in another thread.
 */
int gpuinfo_caller_describe(char **json);

/* Makes a reply from a raw result or a saved inventory. The caller owns *out. -EPROTO: bad JSON. */
int gpuinfo_reply_parse(const char *json, size_t len, struct gpuinfo_reply **out);
void gpuinfo_reply_free(struct gpuinfo_reply *reply); /* accepts NULL */

/*
 * Whatever the getters return lasts as long as its reply. An unknown value gives NULL or -ENODATA,
 * as does a NULL GPU or ISA; a value of another type gives NULL or -EINVAL.
 */
size_t gpuinfo_reply_get_gpu_count(const struct gpuinfo_reply *reply);
const struct gpuinfo_gpu *gpuinfo_reply_get_gpu(const struct gpuinfo_reply *reply, size_t position);

/* Any field, by a path such as "runtime.description", "caches.0.size_bytes" or "profiles.0". */
const char *gpuinfo_reply_get_text(const struct gpuinfo_reply *reply, const char *path);
int gpuinfo_reply_get_uint(const struct gpuinfo_reply *reply, const char *path, uint64_t *out);
int gpuinfo_reply_get_bool(const struct gpuinfo_reply *reply, const char *path, bool *out);
const char *gpuinfo_gpu_get_text(const struct gpuinfo_gpu *gpu, const char *path);
int gpuinfo_gpu_get_uint(const struct gpuinfo_gpu *gpu, const char *path, uint64_t *out);
int gpuinfo_gpu_get_real(const struct gpuinfo_gpu *gpu, const char *path, double *out);
int gpuinfo_gpu_get_bool(const struct gpuinfo_gpu *gpu, const char *path, bool *out);

/* The everyday fields of a GPU. */
bool gpuinfo_gpu_is_usable(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_name(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_target_id(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_vendor(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_product_name(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_uuid(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_pci_address(const struct gpuinfo_gpu *gpu);
const char *gpuinfo_gpu_get_render_node(const struct gpuinfo_gpu *gpu);
int gpuinfo_gpu_get_index(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_partition(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_numa_node(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_compute_units(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_wavefront_size(const struct gpuinfo_gpu *gpu, uint64_t *out);
int gpuinfo_gpu_get_vram_bytes(const struct gpuinfo_gpu *gpu, uint64_t *out);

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

#ifdef __cplusplus
}
#endif

#endif
