#include "daemon/inventory/card-facts.h"

#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define FIRMWARE_SUFFIX "_fw_version"

/* The driver refuses most reads during a reset, for one. */
static bool may_pass(int error)
{
	return error < 0 && error != -ENOENT && error != -EOPNOTSUPP && error != -ENODATA;
}

/* Each of these functions returns true if a read failed in a way that may pass. */
static bool read_field(int folder, const struct field *field, json_t *facts)
{
	char text[SYSFS_PAGE];
	int r = sysfs_read(folder, field->pci, text, sizeof(text));
	uint64_t number;

	/* Many cards have a blank name or serial number, but one that has partitions has a mode. */
	if (r == 0 || !strcmp(text, "UNKNOWN"))
		return !strcmp(field->key, "compute_partition_mode");
	if (r > 0 && field->type == TYPE_TEXT)
		json_put(facts, field->key, json_text(text));
	else if (r > 0 && text_to_u64(text, 10, &number))
		json_put(facts, field->key, field_from_uint(field, number));
	return may_pass(r);
}

/* Older kernels have a file for every kind of firmware, with 0 for those that the GPU lacks. */
static bool read_firmware_version(int folder, const char *file, json_t *list)
{
	const char *suffix = strstr(file, FIRMWARE_SUFFIX);
	char path[PATH_MAX], text[64];
	int r;

	if (!suffix)
		return false;
	snprintf(path, sizeof(path), "fw_version/%s", file);
	r = sysfs_read(folder, path, text, sizeof(text));
	if (r > 0 && strcmp(text, "0x00000000") != 0)
		json_array_append_new(list, json_pack("{so so}", "name",
						      json_textn(file, (size_t)(suffix - file)),
						      "version", json_text(text)));
	return may_pass(r);
}

static bool read_firmware(int folder, json_t *facts)
{
	json_t *files = sysfs_list_names(folder, "fw_version"), *list = json_array(), *file;
	bool again = false;
	size_t i;

	json_array_foreach(files, i, file)
		again |= read_firmware_version(folder, json_string_value(file), list);
	json_put(facts, "firmware", field_from_list(list));
	json_decref(files);
	return again;
}

/* On the host a virtual function has a link to its GPU. In a guest only its device id tells. */
static bool read_virtual_function(int folder, json_t *facts)
{
	static const uint64_t virtual_ids[] = {
		0x686c,				/* MI25 and V340 */
		0x73ae, 0x73ce, 0x7461,		/* V620, Navi 22 and V710 */
		0x7410,				/* MI200 */
		0x74b5, 0x74b6, 0x74b9, 0x74bd, /* MI300 and MI325 */
		0x75b0, 0x75b3,			/* MI350 and MI355 */
	};
	bool is_virtual = faccessat(folder, "physfn", F_OK, 0) == 0;
	uint64_t id = 0;
	int r = sysfs_read_u64(folder, "device", &id);

	array_foreach(virtual_id, virtual_ids)
		is_virtual |= id == *virtual_id;
	if (is_virtual || r == 0)
		json_put(facts, "virtual_function", json_boolean(is_virtual));
	return may_pass(r);
}

bool card_facts_read(const char *pci_address, json_t *facts)
{
	char path[PATH_MAX];
	bool again = false;
	int folder;

	snprintf(path, sizeof(path), SYSFS_PCI_DEVICES "/%s", pci_address);
	folder = sysfs_open_dir(AT_FDCWD, path);
	if (folder < 0)
		return may_pass(folder);
	for (const struct field *field = gpu_fields; field->key; field++)
		if (field->pci)
			again |= read_field(folder, field, facts);
	again |= read_firmware(folder, facts);
	again |= read_virtual_function(folder, facts);
	sysfs_close(folder);
	return again;
}
