/* Injected faults. A rule is one line, "OPERATION ACTION PATTERN":
 *
 *   OPERATION  open (access too), read, or start (the runtime's first ioctl)
 *   ACTION     an errno number, crash, or block (until the rule is withdrawn)
 *   PATTERN    a shell pattern for the file's canonical name
 *
 * $KFDSIM_FAULTS holds one process's rules, and the file "faults" in the tree
 * holds everyone's. The file "armed" is one byte, set while there are any; it
 * is mapped, so that a faultless machine costs no system call.
 */
#include "sim.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	ACTION_BLOCK = -1,
	ACTION_CRASH = -2,
	BLOCK_POLL_US = 20000,
};

static const volatile char *_Atomic armed;
static const char *_Atomic own_rules;

static void map_armed(void)
{
	char path[PATH_MAX];
	const char *byte;
	int fd;

	own_rules = getenv("KFDSIM_FAULTS");
	snprintf(path, sizeof(path), "%s/armed", tree_root());
	fd = NEXT(open)(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	byte = NEXT(mmap)(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	armed = byte == MAP_FAILED ? NULL : byte;
	close(fd);
}

void faults_watch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_armed);
}

static bool any_rules(void)
{
	return own_rules || (armed && *armed);
}

static int parse_action(const char *word)
{
	if (!strcmp(word, "block"))
		return ACTION_BLOCK;
	return strcmp(word, "crash") ? (int)strtol(word, NULL, 10) : ACTION_CRASH;
}

/* Closes @rules, which may be NULL. */
static int search_rules(FILE *rules, const char *operation, const char *name)
{
	char subject[16], word[16], pattern[256];
	int action = 0;

	if (!rules)
		return 0;
	while (!action && fscanf(rules, "%15s %15s %255[^\n]", subject, word, pattern) == 3)
		if (!strcmp(subject, operation) && !fnmatch(pattern, name, 0))
			action = parse_action(word);
	fclose(rules);
	return action;
}

static int find_action(const char *operation, const char *name)
{
	char path[PATH_MAX];
	int action = 0;

	if (own_rules)
		action = search_rules(fmemopen((char *)own_rules, strlen(own_rules), "r"),
				      operation, name);
	snprintf(path, sizeof(path), "%s/faults", tree_root());
	return action ? action : search_rules(NEXT(fopen)(path, "re"), operation, name);
}

int fault_on_fd(const char *operation, int fd)
{
	char buffer[PATH_MAX];
	const char *name = any_rules() ? tree_name_of_fd(fd, buffer) : NULL;
	int action;

	if (!name)
		return 0;
	while ((action = find_action(operation, name)) == ACTION_BLOCK)
		usleep(BLOCK_POLL_US);
	if (action == ACTION_CRASH)
		abort();
	return action;
}

int fault_on_path(const char *operation, int dirfd, const char *real_path)
{
	int fd = any_rules() ? NEXT(openat)(dirfd, real_path, O_PATH | O_CLOEXEC) : -1;
	int error;

	if (fd < 0)
		return 0;
	error = fault_on_fd(operation, fd);
	close(fd);
	return error;
}
