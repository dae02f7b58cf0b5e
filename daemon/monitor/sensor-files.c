#include "daemon/monitor/sensor-files.h"

#include "daemon/monitor/held-files.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

struct sensor_files {
	char path[64];
	char hwmon_path[32]; /* where the hwmon folder was last found */
	int folder, hwmon;
	struct held_files *held;
	int error;
	char failed_file[64];
};

struct sensor_files *sensor_files_new(const char *pci_address)
{
	struct sensor_files *files = xcalloc(1, sizeof(*files));

	snprintf(files->path, sizeof(files->path), SYSFS_PCI_DEVICES "/%s", pci_address);
	files->held = held_files_new();
	return files;
}

void sensor_files_free(struct sensor_files *files)
{
	held_files_free(files->held);
	free(files);
}

/* The folder's number changes only when the driver binds again. */
static int open_hwmon(struct sensor_files *files)
{
	int hwmon = sysfs_open_dir(files->folder, files->hwmon_path);
	DIR *list = hwmon < 0 ? sysfs_list(files->folder, "hwmon") : NULL;
	const struct dirent *entry;

	while (list && hwmon < 0 && (entry = readdir(list))) {
		if (!text_after(entry->d_name, "hwmon"))
			continue;
		snprintf(files->hwmon_path, sizeof(files->hwmon_path), HWMON "%.20s",
			 entry->d_name);
		hwmon = sysfs_open_dir(files->folder, files->hwmon_path);
	}
	if (list)
		closedir(list);
	return hwmon;
}

void sensor_files_open(struct sensor_files *files)
{
	files->error = 0;
	files->folder = sysfs_open_dir(AT_FDCWD, files->path);
	files->hwmon = files->folder < 0 ? files->folder : open_hwmon(files);
	if (files->folder < 0)
		sensor_files_note_failure(files, "its PCI folder", files->folder);
}

void sensor_files_close(struct sensor_files *files)
{
	sysfs_close(files->hwmon);
	sysfs_close(files->folder);
}

int sensor_files_folder(const struct sensor_files *files)
{
	return files->folder;
}

int sensor_files_read_bytes(struct sensor_files *files, const char *name, void *bytes, size_t size)
{
	const char *in_hwmon = text_after(name, HWMON);
	int dir = in_hwmon ? files->hwmon : files->folder;

	if (dir < 0)
		return -ENOENT;
	return held_files_read(files->held, dir, in_hwmon ? in_hwmon : name, bytes, size);
}

int sensor_files_read_text(struct sensor_files *files, const char *name, char *text, size_t size)
{
	return sysfs_end_text(text, sensor_files_read_bytes(files, name, text, size - 1));
}

int sensor_files_read_integer(struct sensor_files *files, const char *name, int64_t min,
			      int64_t max, int64_t *out)
{
	char text[32], *end;
	int r = sensor_files_read_text(files, name, text, sizeof(text));
	int64_t value = strtoll(text, &end, 10);

	if (r < 0)
		return r;
	if (r == 0 || *end)
		return -EBADMSG;
	if (value < min || value > max)
		return -ERANGE;
	*out = value;
	return 0;
}

bool sensor_is_unsupported(int error)
{
	return error == -EINVAL || error == -EOPNOTSUPP || error == -ENODATA;
}

void sensor_files_note_failure(struct sensor_files *files, const char *name, int error)
{
	const char *in_hwmon = text_after(name, HWMON);
	bool tells_more = !files->error ||
			  (sensor_is_unsupported(files->error) && !sensor_is_unsupported(error));

	if (error == -ENOENT || !tells_more)
		return;
	files->error = error;
	snprintf(files->failed_file, sizeof(files->failed_file), "%s", in_hwmon ? in_hwmon : name);
}

int sensor_files_failure(const struct sensor_files *files, const char **name)
{
	*name = files->failed_file;
	return files->error;
}
