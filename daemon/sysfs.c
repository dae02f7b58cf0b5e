#include "daemon/sysfs.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* This is room for 150,000 bad pages, or for the status of a process with 65,536 groups. */
#define LONG_FILE_BYTES_MAX (4 << 20)

static _Thread_local bool starved;

bool sysfs_was_starved(void)
{
	bool was = starved;

	starved = false;
	return was;
}

bool sysfs_is_starved(void)
{
	return starved;
}

void sysfs_note_starved(void)
{
	starved = true;
}

static int open_at(int dir, const char *path, int flags)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | flags);

	starved |= fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM);
	return fd < 0 ? -errno : fd;
}

int sysfs_open(int dir, const char *path)
{
	return open_at(dir, path, 0);
}

int sysfs_open_dir(int dir, const char *path)
{
	return open_at(dir, path, O_DIRECTORY);
}

void sysfs_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

DIR *sysfs_list(int dir, const char *path)
{
	int fd = sysfs_open_dir(dir, path);
	DIR *list = fd < 0 ? NULL : fdopendir(fd);

	if (!list && fd >= 0) {
		starved = true;
		close(fd);
	}
	return list;
}

int sysfs_read_bytes(int dir, const char *path, void *bytes, size_t size)
{
	int fd = sysfs_open(dir, path), r;

	if (fd < 0)
		return fd;
	r = (int)read(fd, bytes, size);
	if (r < 0)
		r = -errno;
	close(fd);
	return r;
}

int sysfs_read_all(int dir, const char *path, struct buffer *text)
{
	int fd = sysfs_open(dir, path), r = fd;

	text->len = 0;
	while (r >= 0) {
		ssize_t len = read(fd, buffer_reserve(text, SYSFS_PAGE), SYSFS_PAGE);

		r = len < 0 ? -errno : 0;
		if (len <= 0)
			break;
		text->len += (size_t)len;
		if (text->len > LONG_FILE_BYTES_MAX)
			r = -EFBIG;
	}
	sysfs_close(fd);
	return r;
}

int sysfs_end_text(char *text, int len)
{
	while (len > 0 && isspace((unsigned char)text[len - 1]))
		len--;
	text[len > 0 ? len : 0] = '\0';
	return len;
}

int sysfs_read(int dir, const char *path, char *text, size_t size)
{
	return sysfs_end_text(text, sysfs_read_bytes(dir, path, text, size - 1));
}

int sysfs_read_u64(int dir, const char *path, uint64_t *out)
{
	char text[32];
	int r = sysfs_read(dir, path, text, sizeof(text));

	if (r < 0)
		return r;
	return text_to_u64(text, text_after(text, "0x") ? 16 : 10, out) ? 0 : -EBADMSG;
}

bool sysfs_property(const char *text, const char *key, uint64_t *out)
{
	size_t len = strlen(key);

	for (const char *hit = text; (hit = strstr(hit, key)); hit += len) {
		if ((hit == text || hit[-1] == '\n') && hit[len] == ' ' &&
		    isdigit((unsigned char)hit[len + 1])) {
			*out = strtoull(hit + len, NULL, 10);
			return true;
		}
	}
	return false;
}

static int compare_numbers(const void *left, const void *right)
{
	unsigned int a = *(const unsigned int *)left, b = *(const unsigned int *)right;

	return (a > b) - (a < b);
}

int sysfs_list_numbers(int dir, const char *path, unsigned int **out)
{
	DIR *list = sysfs_list(dir, path);
	const struct dirent *entry;
	struct buffer numbers = { 0 };
	uint64_t number;

	*out = NULL;
	if (!list)
		return -errno;
	while ((entry = readdir(list)))
		if (text_to_u64(entry->d_name, 10, &number) && number <= INT32_MAX)
			buffer_add(&numbers, &(unsigned int){ (unsigned int)number },
				   sizeof(**out));
	closedir(list);
	*out = (unsigned int *)buffer_text(&numbers);
	qsort(*out, numbers.len / sizeof(**out), sizeof(**out), compare_numbers);
	return (int)(numbers.len / sizeof(**out));
}

static size_t find_place(const json_t *names, const char *name)
{
	size_t i = json_array_size(names);

	while (i && strverscmp(json_string_value(json_array_get(names, i - 1)), name) > 0)
		i--;
	return i;
}

json_t *sysfs_list_names(int dir, const char *path)
{
	DIR *list = sysfs_list(dir, path);
	const struct dirent *entry;
	json_t *names = json_array();

	if (!list)
		return names;
	while ((entry = readdir(list)))
		if (*entry->d_name != '.')
			json_array_insert_new(names, find_place(names, entry->d_name),
					      json_text(entry->d_name));
	closedir(list);
	return names;
}
