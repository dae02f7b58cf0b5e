#include "client/codeobj/program/catalog.h"

#include "client/codeobj/judge/parallel.h"
#include "client/codeobj/program/members.h"
#include "client/codeobj/program/name.h"
#include "client/codeobj/program/tensile.h"
#include "proto/util/alloc.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

struct catalog {
	const struct buffer *gpus;
	struct tree *tree;
	struct progress *progress;
	struct file *other; /* stands for every FILE_OTHER */

	pthread_mutex_t lock; /* for what follows */
	struct buffer files;  /* of struct file *, by number */
	void *files_by_inode;
};

static struct file *add_file(struct catalog *catalog, enum file_type type)
{
	struct file *file = xcalloc(1, sizeof(*file));

	file->type = type;
	pthread_mutex_lock(&catalog->lock);
	file->number = catalog->files.len / sizeof(file);
	buffer_add(&catalog->files, &file, sizeof(file));
	pthread_mutex_unlock(&catalog->lock);
	return file;
}

struct catalog *catalog_new(const struct buffer *gpus)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	catalog->gpus = gpus;
	catalog->tree = tree_new();
	pthread_mutex_init(&catalog->lock, NULL);
	catalog->other = add_file(catalog, FILE_OTHER);
	return catalog;
}

static void keep_file(UNUSED void *file)
{
}

void catalog_free(struct catalog *catalog)
{
	struct file **files = (struct file **)catalog->files.data;

	tdestroy(catalog->files_by_inode, keep_file);
	for (size_t i = 0; i < catalog->files.len / sizeof(*files); i++)
		file_free(files[i]);
	buffer_free(&catalog->files);
	pthread_mutex_destroy(&catalog->lock);
	tree_free(catalog->tree);
	free(catalog);
}

struct tree *catalog_tree(const struct catalog *catalog)
{
	return catalog->tree;
}

void catalog_report_to(struct catalog *catalog, struct progress *progress)
{
	catalog->progress = progress;
}

bool catalog_has_gpu_for(const struct catalog *catalog, const char *name)
{
	records_foreach(struct target, gpu, *catalog->gpus)
		if (name_is_for(name, gpu->processor))
			return true;
	return false;
}

bool catalog_wants(const struct catalog *catalog, const char *name)
{
	char processor[PROCESSOR_NAME_MAX];

	return !tensile_is_file(name) || !name_processor(name, processor) ||
	       catalog_has_gpu_for(catalog, name);
}

/* Makes the file for an entry that starts with @head, without reading any more of it. */
static struct file *recognize(struct catalog *catalog, const struct tree_entry *entry,
			      const char *head)
{
	enum file_type type = file_type_of(entry->path, head);
	struct file *file = type == FILE_OTHER ? catalog->other : add_file(catalog, type);
	struct error problem;

	progress_add(catalog->progress, 1, 0);
	if (type == FILE_PACKAGE) {
		error_format(&problem, "unsupported format: %s, and check the folder",
			     file_type_package(head));
		file->problem = xstrdup(problem.message);
	}
	return file;
}

static int compare_inodes(const void *a, const void *b)
{
	const struct file *x = a, *y = b;

	if (x->device != y->device)
		return x->device < y->device ? -1 : 1;
	return x->inode < y->inode ? -1 : x->inode > y->inode;
}

/* Returns @file, unless another name of the same inode came first. */
static struct file *first_of_inode(struct catalog *catalog, struct file *file, const char *path)
{
	struct file **first;
	struct stat st;

	if (stat(path, &st) < 0 || st.st_nlink < 2)
		return file;
	file->device = st.st_dev;
	file->inode = st.st_ino;
	pthread_mutex_lock(&catalog->lock);
	first = tsearch(file, &catalog->files_by_inode, compare_inodes);
	file = first ? *first : file;
	pthread_mutex_unlock(&catalog->lock);
	return file;
}

static void read_input(struct catalog *catalog, struct file *file, const char *path,
		       struct input *input)
{
	file_read(file, basename(path), input, catalog->gpus);
	progress_add(catalog->progress, 0, input->size);
}

static void read_from_disk(struct catalog *catalog, struct file *file, const char *path)
{
	char head[FILE_HEAD_BYTES];
	struct file_input input;
	struct error err;

	if (file_input_open(&input, path, &err) < 0) {
		file_set_damaged(file, err.message);
		return;
	}
	/* A program that is named in a way that the tree cannot follow still has libraries. */
	if (span_peek(span_of(&input.input), head, sizeof(head)) == 0 &&
	    file_type_of(path, head) == FILE_HOST)
		file->type = FILE_HOST;
	read_input(catalog, file, path, &input.input);
	close(input.fd);
}

/* Returns 0 or a negative errno. */
static int read_head(const char *path, char head[FILE_HEAD_BYTES])
{
	int fd = open(path, OPEN_FLAGS), r;

	if (fd < 0)
		return -errno;
	r = read(fd, head, FILE_HEAD_BYTES) < 0 ? -errno : 0;
	close(fd);
	return r;
}

static struct file *read_entry(struct catalog *catalog, const struct tree_entry *entry)
{
	char head[FILE_HEAD_BYTES] = { 0 };
	int r = read_head(entry->path, head);
	struct file *file, *first;

	if (r < 0) {
		file = add_file(catalog, FILE_OTHER);
		file_set_damaged(file, strerror(-r));
		return file;
	}
	file = recognize(catalog, entry, head);
	if (!file_is_worth_reading(file->type))
		return file;
	first = first_of_inode(catalog, file, entry->path);
	if (first == file)
		read_from_disk(catalog, file, entry->path);
	return first;
}

struct file *catalog_read(struct catalog *catalog, struct tree_entry *entry)
{
	if (!entry->file)
		entry->file = read_entry(catalog, entry);
	return entry->file;
}

struct catalog_batch {
	struct catalog *catalog;
	const struct buffer *entries;
};

static void read_one_of(size_t position, void *data)
{
	const struct catalog_batch *batch = data;
	struct tree_entry *entry = ((struct tree_entry **)batch->entries->data)[position];

	entry->file = read_entry(batch->catalog, entry);
}

void catalog_read_all(struct catalog *catalog, const struct buffer *entries)
{
	struct buffer unread = { 0 };

	/* Links can lead to one entry twice, and only one thread may take it. */
	entries_foreach(entry, *entries) {
		if (!entry->file)
			entries_add(&unread, entry);
		entry->file = entry->file ? entry->file : catalog->other;
	}
	parallel_for(entries_count(&unread), read_one_of,
		     &(struct catalog_batch){ catalog, &unread });
	buffer_free(&unread);
}

struct file *catalog_read_as_binary(struct catalog *catalog, const char *path)
{
	struct file *file = add_file(catalog, FILE_GPU_CODE);

	read_from_disk(catalog, file, path);
	return file;
}

static bool on_member_head(struct tree_entry *entry, const char *head, void *data)
{
	struct catalog *catalog = data;

	entry->file = catalog_wants(catalog, entry->name) ? recognize(catalog, entry, head)
							  : catalog->other;
	return file_is_worth_reading(entry->file->type);
}

static void on_member(struct tree_entry *entry, struct input *input, void *data)
{
	read_input(data, entry->file, entry->path, input);
}

void catalog_open_archive(struct catalog *catalog, struct tree_entry *archive)
{
	const struct member_visitor visitor = { on_member_head, on_member, catalog };
	int fd = open(archive->path, OPEN_FLAGS);
	struct error err;

	if (fd < 0) {
		file_set_damaged(archive->file, strerror(errno));
		return;
	}
	if (members_read(fd, catalog->tree, archive, &visitor, &err) < 0)
		file_set_damaged(archive->file, err.message);
	close(fd);
}
