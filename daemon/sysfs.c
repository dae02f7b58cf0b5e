#include "daemon/sysfs.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local bool starved;

bool sysfs_was_starved(void)
{
	bool was = starved;

	starved = false;
	return was;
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

int sysfs_end_text(char *text, size_t len)
{
	while (len && isspace((unsigned char)text[len - 1]))
		len--;
	text[len] = '\0';
	return (int)len;
}

int sysfs_read(int dir, const char *path, char *text, size_t size)
{
	int fd = open_at(dir, path, 0), error;
	ssize_t len;

	*text = '\0';
	if (fd < 0)
		return fd;
	len = read(fd, text, size - 1);
	error = errno;
	close(fd);
	return len < 0 ? -error : sysfs_end_text(text, (size_t)len);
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
