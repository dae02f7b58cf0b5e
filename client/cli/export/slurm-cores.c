#include "client/cli/export/slurm-cores.h"

#include "client/common/first-line.h"
#include "proto/util/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define CPUS_MAX 8192 /* the kernel's highest NR_CPUS on x86 */
#define SYSTEM "/sys/devices/system/"

struct slurm_cores {
	/*
	 * A CPU's core, package and NUMA node are each named by the lowest CPU in them. @numa is 0
	 * unless NUMA nodes count as sockets.
	 */
	struct cpu {
		int core, package, numa;
		bool online;
	} cpus[CPUS_MAX];
};

/* The first number after @previous in a list such as "0-7,16-23", or -1. */
static int list_next(const char *list, int previous)
{
	struct range range;

	while (range_next(&list, CPUS_MAX, &range) > 0)
		if ((int)range.last > previous)
			return MAX((int)range.first, previous + 1);
	return -1;
}

struct list_reader {
	struct buffer line;
	struct error *err;
	int result;
};

/* Returns the file's line, valid until the next call, or notes the failure and returns "". */
static const char *read_list(struct list_reader *reader, const char *pattern, int number)
{
	char path[96];

	snprintf(path, sizeof(path), pattern, number);
	if (!first_line_read(path, &reader->line))
		reader->result =
			error_set(reader->err, -ENODATA, "cannot read %s; leave out --cores", path);
	return buffer_text(&reader->line);
}

static void read_cpus(struct list_reader *reader, struct cpu *cpus)
{
	char *online = xstrdup(read_list(reader, SYSTEM "cpu/online", 0));

	for (int n = -1; (n = list_next(online, n)) >= 0;) {
		cpus[n].online = true;
		cpus[n].core = list_next(
			read_list(reader, SYSTEM "cpu/cpu%d/topology/thread_siblings_list", n), -1);
		cpus[n].package = list_next(
			read_list(reader, SYSTEM "cpu/cpu%d/topology/core_siblings_list", n), -1);
	}
	free(online);
}

static void read_numa_nodes(struct list_reader *reader, struct cpu *cpus)
{
	char *online = xstrdup(read_list(reader, SYSTEM "node/online", 0));

	for (int node = -1; (node = list_next(online, node)) >= 0;) {
		const char *list = read_list(reader, SYSTEM "node/node%d/cpulist", node);

		for (int n = -1; (n = list_next(list, n)) >= 0;)
			cpus[n].numa = list_next(list, -1);
	}
	free(online);
}

int slurm_cores_read(const char *unit, struct slurm_cores **out, struct error *err)
{
	struct list_reader reader = { .err = err };
	bool numa = !strcasecmp(unit, "numa");
	struct slurm_cores *cores;

	if (!numa && strcasecmp(unit, "socket") != 0)
		return error_set(
			err, -EINVAL,
			"--cores takes socket or, with numa_node_as_socket, numa; not '%s'", unit);
	cores = xcalloc(1, sizeof(*cores));
	read_cpus(&reader, cores->cpus);
	if (numa)
		read_numa_nodes(&reader, cores->cpus);
	buffer_free(&reader.line);
	if (reader.result < 0)
		free(cores);
	else
		*out = cores;
	return reader.result;
}

static int compare_sockets(const struct cpu *a, const struct cpu *b)
{
	return a->package != b->package ? a->package - b->package : a->numa - b->numa;
}

static const struct cpu *find_socket(const struct slurm_cores *cores, const char *cpus)
{
	const struct cpu *socket = NULL;

	for (int n = -1; (n = list_next(cpus, n)) >= 0;) {
		if (!cores->cpus[n].online)
			continue;
		if (socket && compare_sockets(socket, &cores->cpus[n]))
			return NULL;
		socket = &cores->cpus[n];
	}
	return socket;
}

bool slurm_cores_find(const struct slurm_cores *cores, const char *cpus, struct range *out)
{
	const struct cpu *socket = find_socket(cores, cpus);
	unsigned int before = 0, within = 0;

	for (int n = 0; socket && n < CPUS_MAX; n++) {
		const struct cpu *cpu = &cores->cpus[n];

		if (cpu->online && cpu->core == n) {
			before += compare_sockets(cpu, socket) < 0;
			within += compare_sockets(cpu, socket) == 0;
		}
	}
	if (within)
		*out = (struct range){ before, before + within - 1 };
	return within;
}
