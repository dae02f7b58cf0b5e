/* A simulated amdgpu driver, preloaded into the processes under test.
 *
 * $KFDSIM_ROOT names a tree of ordinary files (see ../node.py) that stands in
 * for /sys, /dev/kfd, /dev/dri and /proc/cpuinfo. Nothing runs on a GPU: only
 * discovery and code object loading work.
 */
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>

/* The definition that ours hides: libc's, or a sanitizer's. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic next;                                                         \
		if (!next)                                                                         \
			next = dlsym(RTLD_NEXT, #name);                                            \
		(__typeof__(&name))next;                                                           \
	})

/* On 64-bit Linux the large-file variant of a call is the same function. */
#define ALSO_AS(alias, name) __asm__(".globl " #alias "\n.set " #alias ", " #name)

#pragma GCC visibility push(hidden)

/* The tree's canonical path, or "" when no machine is simulated. */
const char *tree_root(void);
/* Where @path really is: @path itself, or a place in the tree written to @buffer. */
const char *tree_redirect(const char *path, char buffer[PATH_MAX]);
/* What the simulated machine calls the real, canonical @path; NULL outside the tree. */
const char *tree_name(const char *path);
const char *tree_name_of_fd(int fd, char buffer[PATH_MAX]);
bool tree_name_is_device(const char *name);

void faults_watch(void);
/* Apply the rule for @operation on a file: block, crash, or return an errno. 0 if there is none. */
int fault_on_fd(const char *operation, int fd);
int fault_on_path(const char *operation, int dirfd, const char *real_path);

/* Wakes whoever waits for this KFD event. */
void kfd_signal_event(unsigned event_id);

/* The ioctls on queues. They return 0 or an errno. */
struct kfd_ioctl_create_queue_args;
struct kfd_ioctl_destroy_queue_args;
int queue_create(struct kfd_ioctl_create_queue_args *args);
int queue_destroy(const struct kfd_ioctl_destroy_queue_args *args);

#pragma GCC visibility pop
