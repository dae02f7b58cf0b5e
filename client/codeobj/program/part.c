#include "client/codeobj/program/part.h"

#include "client/codeobj/program/name.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct part_list {
	const struct tree_entry *top;
	struct buffer parts;	/* of struct part * */
	struct buffer has_file; /* a byte for each file's number, which is 1 once it is added */
	json_t *alternatives;	/* the position of a part, by its path without targets */
};

const char *part_kind_name(enum part_kind kind)
{
	static const char *const names[] = {
		[PART_CODE] = "code",
		[PART_KERNEL_FOLDER] = "kernel_folder",
		[PART_NO_CODE] = "no_code",
		[PART_MISSING] = "missing",
		[PART_UNREADABLE] = "unreadable",
		[PART_WRONG_BUILD] = "wrong_build",
	};

	return names[kind];
}

const char *part_name(const struct part *part)
{
	if (part->kind == PART_WRONG_BUILD)
		return "PyTorch";
	if (part->kind == PART_KERNEL_FOLDER)
		return part->component->name;
	return part->kind == PART_UNREADABLE ? part->path : basename(part->path);
}

bool part_has_kernels(const struct part *part)
{
	return part->kind == PART_CODE || part->kind == PART_KERNEL_FOLDER;
}

struct part_list *part_list_new(const struct tree_entry *top)
{
	struct part_list *list = xcalloc(1, sizeof(*list));

	list->top = top;
	list->alternatives = json_object();
	return list;
}

void part_list_free(struct part_list *list)
{
	parts_foreach(part, list) {
		free(part->path);
		free(part->reason);
		buffer_free(&part->files);
		free(part);
	}
	buffer_free(&list->parts);
	buffer_free(&list->has_file);
	json_decref(list->alternatives);
	free(list);
}

static size_t count_parts(const struct part_list *list)
{
	return list->parts.len / sizeof(struct part *);
}

struct part *part_list_get(const struct part_list *list, size_t position)
{
	return position < count_parts(list) ? ((struct part **)list->parts.data)[position] : NULL;
}

static const char *shorten(const struct part_list *list, const char *path)
{
	const char *rest =
		list->top && list->top->parent ? text_after(path, list->top->path) : NULL;

	if (rest && !*rest)
		return ".";
	return rest && *rest == '/' ? rest + 1 : path;
}

bool part_list_names_target(const struct part_list *list, const char *path)
{
	char processor[PROCESSOR_NAME_MAX];

	return name_processor(shorten(list, path), processor);
}

struct part *part_list_add(struct part_list *list, enum part_kind kind, const char *path)
{
	struct part *part = xcalloc(1, sizeof(*part));

	part->kind = kind;
	part->path = xstrdup(shorten(list, path));
	buffer_add(&list->parts, &part, sizeof(part));
	return part;
}

struct part *part_list_add_fault(struct part_list *list, enum part_kind kind, const char *path,
				 const char *format, ...)
{
	struct part *part = part_list_add(list, kind, path);
	struct error reason;
	va_list args;

	va_start(args, format);
	vsnprintf(reason.message, sizeof(reason.message), format, args);
	va_end(args);
	part->reason = xstrdup(reason.message);
	return part;
}

static bool is_new(struct part_list *list, const struct file *file)
{
	struct buffer *has_file = &list->has_file;

	while (has_file->len <= file->number)
		buffer_putc(has_file, 0);
	if (has_file->data[file->number])
		return false;
	has_file->data[file->number] = 1;
	return true;
}

/* Returns the part if it is new. */
static struct part *add_code(struct part_list *list, const char *path, const struct loaded *loaded,
			     bool may_be_alternative)
{
	struct buffer buffer = { 0 };
	const char *pattern = name_without_targets(shorten(list, path), &buffer);
	const json_t *known =
		may_be_alternative ? json_object_get(list->alternatives, pattern) : NULL;
	size_t position = known ? (size_t)json_integer_value(known) : count_parts(list);
	struct part *part =
		known ? part_list_get(list, position) : part_list_add(list, PART_CODE, path);

	if (known) {
		free(part->path);
		part->path = xstrdup(pattern);
	} else if (may_be_alternative) {
		json_object_set_new_nocheck(list->alternatives, pattern,
					    json_integer((json_int_t)position));
	}
	buffer_add(&part->files, loaded, sizeof(*loaded));
	buffer_free(&buffer);
	return known ? NULL : part;
}

struct part *part_list_add_file(struct part_list *list, const char *path,
				const struct loaded *loaded, bool may_be_alternative)
{
	const struct component *component = component_of_library(basename(path));
	const struct file *file = loaded->file;
	struct part *part;

	if (!is_new(list, file))
		return NULL;
	if (file->problem && !file->problem_is_harmless)
		return part_list_add_fault(list, PART_UNREADABLE, path, "%s", file->problem);
	if (!file_is_binary(file->type))
		return part_list_add_fault(list, PART_UNREADABLE, path, "it is not a library");
	if (file->code || component_has(component, COMPILES_KERNELS))
		part = add_code(list, path, loaded, may_be_alternative);
	else
		part = part_list_add(list, PART_NO_CODE, path);
	if (part) {
		part->component = component;
		part->folder = loaded->entry ? loaded->entry->parent : NULL;
	}
	return part;
}
