#include "client/cli/doctor/host-settings.h"

#include "client/common/first-line.h"
#include "proto/model/inventory.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/enabled"

static void advise(json_t *advice, const char *sentence)
{
	json_array_append_new(advice, json_text(sentence));
}

/* The kernel takes several values of one parameter in a list, as in pci=realloc=off,noaer. */
static bool has_parameter(const char *line, const char *name, const char *value)
{
	const char *word;
	bool found = false;
	size_t len;

	while (!found && (word = text_next_word(&line, TEXT_SPACE, &len))) {
		char *parameter = xstrndup(word, len);
		const char *values = text_after(parameter, name);

		found = values && text_has_word(values, ",", value);
		free(parameter);
	}
	return found;
}

static bool read_number(const char *path, uint64_t *out)
{
	struct buffer line = { 0 };
	bool known = first_line_read(path, &line) && text_to_u64(buffer_text(&line), 10, out);

	buffer_free(&line);
	return known;
}

static void check_parameters(json_t *advice, const char *line)
{
	if (!has_parameter(line, "iommu=", "pt"))
		advise(advice, "add iommu=pt to the kernel's command line");
	if (!has_parameter(line, "amd_iommu=", "on") && !has_parameter(line, "intel_iommu=", "on"))
		advise(advice, "add amd_iommu=on, or with Intel CPUs intel_iommu=on, to the "
			       "kernel's command line");
	if (!has_parameter(line, "pci=", "realloc=off"))
		advise(advice, "add pci=realloc=off to the kernel's command line");
}

static void check_command_line(json_t *advice)
{
	struct buffer line = { 0 };

	if (first_line_read("/proc/cmdline", &line))
		check_parameters(advice, buffer_text(&line));
	buffer_free(&line);
}

static void check_numa_balancing(json_t *advice)
{
	uint64_t on;

	if (read_number("/proc/sys/kernel/numa_balancing", &on) && on)
		advise(advice, "turn NUMA balancing off: sudo sysctl kernel.numa_balancing=0");
}

static void check_huge_pages(json_t *advice)
{
	struct buffer modes = { 0 };

	if (first_line_read(HUGE_PAGES, &modes) && !strstr(buffer_text(&modes), "[always]"))
		advise(advice, "an MI300A needs huge pages: echo always | sudo tee " HUGE_PAGES);
	buffer_free(&modes);
}

static void check_memlock(json_t *advice)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		advise(advice, "RDMA needs unlimited locked memory: ulimit -l unlimited, which "
			       "memlock in limits.conf must allow");
}

static bool read_card_number(const char *address, const char *name, uint64_t *out)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/%s", address, name);
	return read_number(path, out);
}

/* Neither of these two files wakes the GPU. */
static bool has_small_bar(const json_t *gpu)
{
	const char *address = json_get_text(gpu, "pci_address");
	uint64_t visible, total;

	return address && read_card_number(address, "mem_info_vis_vram_total", &visible) &&
	       read_card_number(address, "mem_info_vram_total", &total) && visible < total;
}

json_t *host_settings_advise(const struct inventory *inventory)
{
	bool instinct = false, integrated = false, rdma = false, small_bar = false;
	json_t *advice;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const json_t *gpu = inventory->gpus[i].json;

		if (!chip_is_instinct(json_get_int(gpu, "chip_id", 0)))
			continue;
		instinct = true;
		integrated |= json_get_bool(gpu, "integrated");
		rdma |= json_array_size(json_object_get(gpu, "nearest_nics")) > 0;
		small_bar |= has_small_bar(gpu);
	}
	if (!instinct)
		return NULL;
	advice = json_array();
	check_command_line(advice);
	check_numa_balancing(advice);
	if (integrated)
		check_huge_pages(advice);
	if (rdma)
		check_memlock(advice);
	if (small_bar)
		advise(advice, "the CPUs reach only part of a GPU's memory: turn on large BAR "
			       "(Above 4G Decoding) in the BIOS");
	return advice;
}
