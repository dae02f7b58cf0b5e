/* Translates between the simulated machine's paths and the tree that holds its files. */
#include "proto/util/macros.h"
#include "sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_under(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return !strncmp(path, folder, length) && (path[length] == '/' || !path[length]);
}

/* Not a constructor: libnuma's runs first, and reads /sys. */
const char *tree_root(void)
{
	static const char *_Atomic root;

	if (!root)
		root = getenv("KFDSIM_ROOT");
	return root ? root : "";
}

bool tree_name_is_device(const char *name)
{
	return name && (!strcmp(name, "/dev/kfd") || !strncmp(name, "/dev/dri/", 9));
}

static bool tree_has(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", tree_root(), name);
	return NEXT(access)(path, F_OK) == 0;
}

static bool is_simulated(const char *path)
{
	static const char *const always[] = {
		"/sys",
		"/dev/kfd",
		"/dev/dri",
		"/dev/dxg",
		"/proc/cpuinfo",
		"/proc/cmdline",
		"/proc/sys/kernel/numa_balancing",
		"/.dockerenv",
		"/run/.containerenv",
	};
	/* Other tests need the real ones, so a test asks for these by making them in the tree. */
	static const char *const if_made[] = { "/run/gpuinfo", "/run/systemd", "/opt" };

	array_foreach(name, always)
		if (is_under(path, *name))
			return true;
	array_foreach(name, if_made)
		if (is_under(path, *name))
			return tree_has(*name);
	return false;
}

const char *tree_redirect(const char *path, char buffer[PATH_MAX])
{
	if (!path || !is_simulated(path))
		return path;
	if (strlen(tree_root()) + strlen(path) >= PATH_MAX)
		return path;
	faults_watch();
	stpcpy(stpcpy(buffer, tree_root()), path);
	return buffer;
}

const char *tree_name(const char *path)
{
	const char *root = tree_root();

	return *root && is_under(path, root) ? path + strlen(root) : NULL;
}

const char *tree_name_of_fd(int fd, char buffer[PATH_MAX])
{
	char link[32];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = NEXT(readlink)(link, buffer, PATH_MAX - 1);
	if (length < 0)
		return NULL;
	buffer[length] = '\0';
	return tree_name(buffer);
}
