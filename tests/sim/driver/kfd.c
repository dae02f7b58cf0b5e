/* The /dev/kfd ioctls that the runtime makes while it starts and loads code. */
#include "sim.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define NR(name) _IOC_NR(AMDKFD_IOC_##name)

enum {
	/* Newer than Debian 12's kernel headers. */
	NR_AVAILABLE_MEMORY = 0x23,
	NR_RUNTIME_ENABLE = 0x25,
	MAX_EVENTS = 4096,
	MI210_VIRTUAL_FUNCTION = 0x7410,
};

static int xnack_enabled;
static atomic_uint next_event = 1;
static atomic_ullong next_handle = 1;
static atomic_bool signalled[MAX_EVENTS];

/* The number after @key in a node's file: 0 if this process may not read it, -1 past the end. */
static long node_value(int node, const char *file, const char *key)
{
	char path[128], line[128];
	long value = 0;
	FILE *stream;

	snprintf(path, sizeof(path), "/sys/class/kfd/kfd/topology/nodes/%d/%s", node, file);
	stream = fopen(path, "re");
	if (!stream)
		return -1;
	while (!value && fgets(line, sizeof(line), stream))
		if (!strncmp(line, key, strlen(key)))
			value = strtol(line + strlen(key), NULL, 10);
	fclose(stream);
	return value;
}

static int start_runtime(int fd, struct kfd_ioctl_get_version_args *args)
{
	char path[PATH_MAX];
	int log;

	snprintf(path, sizeof(path), "%s/starts", tree_root());
	log = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (log >= 0) {
		dprintf(log, "%d\n", getpid());
		close(log);
	}
	*args = (struct kfd_ioctl_get_version_args){ .major_version = 1, .minor_version = 13 };
	return fault_on_fd("start", fd);
}

static int list_apertures(struct kfd_ioctl_get_process_apertures_new_args *args)
{
	struct kfd_process_device_apertures *out = (void *)args->kfd_process_device_apertures_ptr;
	unsigned count = 0;
	long gpu_id;

	for (int node = 0; (gpu_id = node_value(node, "gpu_id", "")) >= 0; node++)
		if (gpu_id && count < args->num_of_nodes)
			out[count++] = (struct kfd_process_device_apertures){
				.gpu_id = gpu_id,
				.lds_base = 1ULL << 48,
				.lds_limit = (1ULL << 48) + UINT_MAX,
				.scratch_base = 2ULL << 48,
				.scratch_limit = (2ULL << 48) + UINT_MAX,
				.gpuvm_base = 0x10000,
				.gpuvm_limit = (1ULL << 47) - 1,
			};
	args->num_of_nodes = count;
	return 0;
}

static int read_clocks(struct kfd_ioctl_get_clock_counters_args *args)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	args->system_clock_freq = 1000000000;
	args->system_clock_counter = now.tv_sec * args->system_clock_freq + now.tv_nsec;
	args->cpu_clock_counter = args->system_clock_counter;
	args->gpu_clock_counter = args->system_clock_counter / 10;
	return 0;
}

static int allocate_memory(struct kfd_ioctl_alloc_memory_of_gpu_args *args)
{
	args->handle = next_handle++;
	args->mmap_offset = 0;
	return 0;
}

static int map_memory(struct kfd_ioctl_map_memory_to_gpu_args *args)
{
	args->n_success = args->n_devices;
	return 0;
}

static int create_event(struct kfd_ioctl_create_event_args *args)
{
	args->event_id = args->event_slot_index = args->event_trigger_data = next_event++;
	args->event_page_offset = 4096;
	return 0;
}

void kfd_signal_event(unsigned event_id)
{
	signalled[event_id % MAX_EVENTS] = true;
}

static int set_event(const struct kfd_ioctl_set_event_args *args)
{
	kfd_signal_event(args->event_id);
	return 0;
}

static int wait_events(struct kfd_ioctl_wait_events_args *args)
{
	const struct kfd_event_data *events = (void *)args->events_ptr;

	args->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
	for (unsigned waited_ms = 0; waited_ms <= args->timeout; waited_ms++) {
		for (unsigned i = 0; i < args->num_events; i++)
			if (atomic_exchange(&signalled[events[i].event_id % MAX_EVENTS], false))
				args->wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
		if (args->wait_result == KFD_IOC_WAIT_RESULT_COMPLETE)
			break;
		usleep(1000);
	}
	return 0;
}

/*
 * A process may choose XNACK only if every GPU in its device cgroup is an MI200 or later, and none
 * is a virtual function of an MI200.
 */
static bool xnack_is_selectable(void)
{
	long gfx;

	for (int node = 0; (gfx = node_value(node, "properties", "gfx_target_version ")) >= 0;
	     node++)
		if ((gfx && gfx != 90010 && (gfx < 90400 || gfx >= 100000)) ||
		    node_value(node, "properties", "device_id ") == MI210_VIRTUAL_FUNCTION)
			return false;
	return true;
}

static int set_xnack_mode(struct kfd_ioctl_set_xnack_mode_args *args)
{
	if (args->xnack_enabled > 0 && !xnack_is_selectable())
		return EPERM;
	if (args->xnack_enabled >= 0)
		xnack_enabled = args->xnack_enabled;
	args->xnack_enabled = xnack_enabled;
	return 0;
}

/* Returns 0 or an errno. */
static int kfd_ioctl(int fd, unsigned number, void *args)
{
	switch (number) {
	case NR(GET_VERSION):
		return start_runtime(fd, args);
	case NR(GET_PROCESS_APERTURES_NEW):
		return list_apertures(args);
	case NR(GET_CLOCK_COUNTERS):
		return read_clocks(args);
	case NR(ALLOC_MEMORY_OF_GPU):
		return allocate_memory(args);
	case NR(MAP_MEMORY_TO_GPU):
	case NR(UNMAP_MEMORY_FROM_GPU):
		return map_memory(args);
	case NR(CREATE_EVENT):
		return create_event(args);
	case NR(SET_EVENT):
		return set_event(args);
	case NR(WAIT_EVENTS):
		return wait_events(args);
	case NR(SET_XNACK_MODE):
		return set_xnack_mode(args);
	case NR(CREATE_QUEUE):
		return queue_create(args);
	case NR(DESTROY_QUEUE):
		return queue_destroy(args);
	case NR(ACQUIRE_VM):
	case NR(DESTROY_EVENT):
	case NR(FREE_MEMORY_OF_GPU):
	case NR(GET_TILE_CONFIG):
	case NR(RESET_EVENT):
	case NR(SET_MEMORY_POLICY):
	case NR(SET_SCRATCH_BACKING_VA):
	case NR(SET_TRAP_HANDLER):
	case NR(SVM):
	case NR(UPDATE_QUEUE):
	case NR_AVAILABLE_MEMORY:
	case NR_RUNTIME_ENABLE:
		return 0;
	default:
		return EINVAL;
	}
}

static bool is_device(int fd)
{
	char buffer[PATH_MAX];

	return fd >= 0 && tree_name_is_device(tree_name_of_fd(fd, buffer));
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;
	void *args;
	int error;

	va_start(rest, request);
	args = va_arg(rest, void *);
	va_end(rest);
	if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || !is_device(fd))
		return NEXT(ioctl)(fd, request, args);
	error = kfd_ioctl(fd, _IOC_NR(request), args);
	if (error)
		errno = error;
	return error ? -1 : 0;
}

/* Device memory is plain anonymous memory. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (flags & MAP_SHARED && is_device(fd)) {
		flags = (flags & ~MAP_SHARED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
		fd = -1;
		offset = 0;
	}
	return NEXT(mmap)(address, size, protection, flags, fd, offset);
}
