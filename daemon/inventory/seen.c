#include "daemon/inventory/seen.h"

#include "daemon/sysfs.h"
#include "proto/model/problem.h"
#include "proto/util/file.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define BOOT_PREFIX "boot "

void seen_init(struct seen *seen, const char *socket_path)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s.seen", socket_path);
	*seen = (struct seen){ .path = buffer_text(&path), .addresses = json_object() };
	sysfs_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", seen->boot_id,
		   sizeof(seen->boot_id));
	seen_reload(seen);
}

void seen_free(struct seen *seen)
{
	free(seen->path);
	json_decref(seen->addresses);
}

void seen_reload(struct seen *seen)
{
	FILE *file = fopen(seen->path, "re");
	bool this_boot = true;
	char line[128];

	if (file || errno == ENOENT)
		json_object_clear(seen->addresses);
	while (file && fgets(line, sizeof(line), file)) {
		const char *text = text_trim(line), *boot = text_after(text, BOOT_PREFIX);

		if (boot)
			this_boot = !strcmp(boot, seen->boot_id);
		else if (this_boot && *text && !text[strspn(text, "0123456789abcdef:.")])
			json_put(seen->addresses, text, json_true());
	}
	if (file)
		fclose(file);
}

static void save(struct seen *seen)
{
	struct buffer text = { 0 };
	const char *address;
	json_t *ignored;
	int r;

	buffer_printf(&text, BOOT_PREFIX "%s\n", seen->boot_id);
	json_object_foreach(seen->addresses, address, ignored)
		buffer_printf(&text, "%s\n", address);
	r = file_replace(seen->path, text.data, text.len);
	if (r < 0 && !seen->warned)
		log_warning("cannot write %s, so a restart would forget a lost GPU: %s", seen->path,
			    strerror(-r));
	seen->warned = r < 0;
	buffer_free(&text);
}

static void add_lost(const struct seen *seen, const struct scan *scan, const char *address,
		     json_t *problems)
{
	const json_t *card = json_object_get(scan->cards, address);

	if (!json_is(card, "driver", "vfio-pci"))
		problems_add_for_card(
			problems, address,
			problem_new(PROBLEM_GPU_LOST,
				    "the GPU at %s is gone from %s; see dmesg or, if it "
				    "was removed on purpose, delete its line in %s and "
				    "reload gpuinfod",
				    address, card ? "the driver" : "the PCI bus", seen->path));
}

void seen_update(struct seen *seen, const struct scan *scan, json_t *problems)
{
	size_t before = json_object_size(seen->addresses), i;
	json_t *present = json_object(), *item;
	const char *address;

	json_array_foreach(scan->gpus, i, item)
		if (json_get_text(item, "pci_address"))
			json_put(present, json_get_text(item, "pci_address"), json_true());
	json_object_update(seen->addresses, present);
	if (json_object_size(seen->addresses) != before || seen->warned)
		save(seen);
	json_object_foreach(seen->addresses, address, item)
		if (!json_object_get(present, address))
			add_lost(seen, scan, address, problems);
	json_decref(present);
}
