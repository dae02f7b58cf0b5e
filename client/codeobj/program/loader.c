#include "client/codeobj/program/loader.h"

#include "client/codeobj/program/ld-cache.h"
#include "client/codeobj/program/name.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <limits.h>
#include <stdlib.h>

/* These are compiled into the loader, and differ between distributions. Each is tried. */
#define PLATFORM "x86_64"
static const char *const lib_folders[] = { "lib/" PLATFORM "-linux-gnu", "lib64", "lib" };
#define DEFAULT_PATH "/$LIB:/usr/$LIB"

struct loader {
	struct catalog *catalog;
	struct tree_entry *root, *current;
	const char *library_path;
	struct buffer preloads; /* names that each end with a NUL */
	json_t *cache;		/* NULL until it is needed */
	json_t *offered;	/* an array of paths for each name */
	size_t lookups;
};

/* The search for one library. */
struct library_search {
	struct loader *loader;
	const struct loaded *list;
	struct loaded found;
};

struct loader *loader_new(struct catalog *catalog, struct tree_entry *root,
			  struct tree_entry *current, const char *library_path, const char *preload)
{
	struct loader *loader = xcalloc(1, sizeof(*loader));
	const char *name;
	size_t len;

	loader->catalog = catalog;
	loader->root = root;
	loader->current = current;
	loader->library_path = library_path;
	loader->offered = json_object();
	while (preload && (name = text_next_word(&preload, " :", &len))) {
		buffer_add(&loader->preloads, name, len);
		buffer_putc(&loader->preloads, '\0');
	}
	return loader;
}

void loader_free(struct loader *loader)
{
	buffer_free(&loader->preloads);
	json_decref(loader->cache);
	json_decref(loader->offered);
	free(loader);
}

bool loader_gave_up(const struct loader *loader)
{
	return loader->lookups > LOADER_LOOKUPS_MAX;
}

static struct tree_entry *find(const struct loader *loader, struct tree_entry *folder,
			       const char *path)
{
	return tree_find(catalog_tree(loader->catalog), loader->root, folder, path);
}

/* The path of @entry for a process whose root is the loader's. */
static const char *path_in_root(const struct loader *loader, const struct tree_entry *entry)
{
	return entry->path + strlen(loader->root->path);
}

void loader_offer(struct loader *loader, struct tree_entry *entry)
{
	const struct tree_entry *target = find(loader, entry->parent, entry->name);
	const char *soname;

	if (!target || !target->file || target->file->type != FILE_HOST)
		return;
	soname = target->file->dynamic.soname;
	library_index_add(loader->offered, entry->name, path_in_root(loader, entry));
	if (soname && target == entry && strcmp(soname, entry->name) != 0)
		library_index_add(loader->offered, soname, path_in_root(loader, entry));
}

/* The loader passes over a library for another kind of CPU, but stops at any other file. */
static bool try_path(struct library_search *search, char *path)
{
	struct loader *loader = search->loader;
	char *name = basename(path);
	struct tree_entry *entry;
	struct file *file;

	if (++loader->lookups > LOADER_LOOKUPS_MAX || strlen(path) >= PATH_MAX)
		return false;
	entry = find(loader, loader->current, path);
	if (!entry || entry->type != ENTRY_FILE || entry_is_kernels_own(entry, loader->root))
		return false;
	file = catalog_read(loader->catalog, entry);
	if (file->type == FILE_FOREIGN ||
	    (file->type == FILE_HOST && !file->damaged &&
	     file->dynamic.machine != search->list->file->dynamic.machine))
		return false;
	*name = '\0';
	search->found.file = file;
	search->found.entry = entry;
	search->found.origin = find(loader, loader->current, path);
	return true;
}

/* Returns what follows $NAME or ${NAME} at the start of @text, or NULL. */
static const char *after_variable(const char *text, const char *name)
{
	bool braces = text[0] == '$' && text[1] == '{';
	const char *rest = *text == '$' ? text_after(text + 1 + braces, name) : NULL;

	return rest && braces ? text_after(rest, "}") : rest;
}

/* Returns whether @text has $LIB, so that it is worth trying with another @lib. */
static bool expand(const struct loader *loader, const char *text, const struct loaded *owner,
		   const char *lib, struct buffer *out)
{
	bool has_lib = false;
	const char *rest;

	for (out->len = 0; *text && out->len < PATH_MAX; text = rest) {
		if ((rest = after_variable(text, "ORIGIN"))) {
			buffer_puts(out, path_in_root(loader, owner->origin));
		} else if ((rest = after_variable(text, "PLATFORM"))) {
			buffer_puts(out, PLATFORM);
		} else if ((rest = after_variable(text, "LIB"))) {
			buffer_puts(out, lib);
			has_lib = true;
		} else {
			buffer_putc(out, *text);
			rest = text + 1;
		}
	}
	return has_lib;
}

/* @owner is the file whose text @pattern is. */
static bool try_pattern(struct library_search *search, const char *pattern,
			const struct loaded *owner)
{
	struct buffer path = { 0 };
	bool found = false;

	array_foreach(lib, lib_folders) {
		bool has_lib = expand(search->loader, pattern, owner, *lib, &path);

		found = try_path(search, buffer_text(&path));
		if (found || !has_lib)
			break;
	}
	buffer_free(&path);
	return found;
}

/* An empty element of @folders means the current folder. */
static bool try_folders(struct library_search *search, const char *folders, const char *separators,
			const struct loaded *owner)
{
	struct buffer pattern = { 0 };
	bool found = false;

	if (folders && !*folders)
		return false;
	while (!found && folders && !loader_gave_up(search->loader)) {
		size_t len = strcspn(folders, separators);

		pattern.len = 0;
		buffer_printf(&pattern, "%.*s%s%s", (int)len, folders, len ? "/" : "",
			      search->found.name);
		found = try_pattern(search, buffer_text(&pattern), owner);
		folders = folders[len] ? folders + len + 1 : NULL;
	}
	buffer_free(&pattern);
	return found;
}

/* An RPATH also serves the libraries of a file's libraries. A RUNPATH switches it off. */
static bool try_rpaths(struct library_search *search, const struct loaded *asker)
{
	if (asker->file->dynamic.runpath)
		return false;
	for (;; asker = &search->list[asker->needed_by]) {
		const struct dynamic *dynamic = &asker->file->dynamic;

		/* This counts too, or a long chain of libraries would take quadratic time. */
		search->loader->lookups++;
		if (!dynamic->runpath && try_folders(search, dynamic->rpath, ":", asker))
			return true;
		if (asker == search->list)
			return false;
	}
}

static bool try_listed(struct library_search *search, const json_t *path)
{
	char *copy = xstrdup(json_string_value(path));
	bool found = try_path(search, copy);

	free(copy);
	return found;
}

/* Of several with the same name, the one nearest to the file that asks is taken. */
static bool try_offered(struct library_search *search, const struct loaded *asker)
{
	struct loaded best = search->found;
	const json_t *path;
	size_t i;

	json_array_foreach(json_object_get(search->loader->offered, best.name), i, path)
		if (try_listed(search, path) &&
		    (!best.file || entry_shared_depth(search->found.origin, asker->origin) >
					   entry_shared_depth(best.origin, asker->origin)))
			best = search->found;
	search->found = best;
	return best.file != NULL;
}

static bool try_cache(struct library_search *search)
{
	struct loader *loader = search->loader;
	const json_t *path;
	size_t i;

	if (!loader->cache) {
		const struct tree_entry *cache = find(loader, loader->root, "etc/ld.so.cache");

		loader->cache = cache ? ld_cache_read(cache->path) : json_object();
	}
	json_array_foreach(json_object_get(loader->cache, search->found.name), i, path)
		if (try_listed(search, path))
			return true;
	return false;
}

static void find_library(struct library_search *search)
{
	const struct loaded *asker = &search->list[search->found.needed_by];
	const struct dynamic *dynamic = &asker->file->dynamic;
	const struct loader *loader = search->loader;

	if (strchr(search->found.name, '/')) {
		try_pattern(search, search->found.name, asker);
		return;
	}
	if (try_rpaths(search, asker) ||
	    try_folders(search, loader->library_path, ":;", search->list) ||
	    try_folders(search, dynamic->runpath, ":", asker) || try_offered(search, asker) ||
	    dynamic->no_default_path)
		return;
	if (try_cache(search) || try_folders(search, DEFAULT_PATH, ":", asker))
		search->found.from_system = !loader->root->parent;
}

/* A name that is asked for again, or is the SONAME of a loaded library, needs no search. */
static void load_name(struct loader *loader, const char *name, size_t needed_by, json_t *names,
		      struct buffer *list)
{
	struct library_search search = { loader,
					 (const struct loaded *)list->data,
					 { .name = name, .needed_by = needed_by } };
	const struct loaded *found = &search.found;

	if (loader_gave_up(loader) || !name_set_add(names, name))
		return;
	find_library(&search);
	if (found->file && strcmp(name, found->entry->path) != 0 &&
	    !name_set_add(names, found->entry->path))
		return;
	if (found->file)
		name_set_add(names, found->file->dynamic.soname);
	buffer_add(list, found, sizeof(*found));
}

/* The loader does without one that it does not find. */
static void load_preloads(struct loader *loader, json_t *names, struct buffer *list)
{
	strings_foreach(name, loader->preloads) {
		load_name(loader, name, 0, names, list);
		if (!((const struct loaded *)(list->data + list->len))[-1].file) {
			list->len -= sizeof(struct loaded);
			json_object_del(names, name);
		}
	}
}

void loader_load(struct loader *loader, const struct loaded *first, struct buffer *list)
{
	json_t *names = json_object();

	buffer_add(list, first, sizeof(*first));
	name_set_add(names, first->file->dynamic.soname);
	name_set_add(names, first->entry ? first->entry->path : NULL);
	if (first->file->dynamic.needed.len)
		load_preloads(loader, names, list);
	for (size_t i = 0; i < list->len / sizeof(*first); i++) {
		const struct file *file = ((const struct loaded *)list->data)[i].file;

		if (file)
			strings_foreach(name, file->dynamic.needed)
				load_name(loader, name, i, names, list);
	}
	json_decref(names);
}
