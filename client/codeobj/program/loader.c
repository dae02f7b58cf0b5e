#include "client/codeobj/program/loader.h"

#include "client/codeobj/program/name.h"
#include "client/codeobj/program/system-setup.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

/* Variants for newer CPUs lie in these. Before glibc 2.37, also in the last four, which nest. */
static const char *const variant_folders[] = {
	"glibc-hwcaps/x86-64-v4",
	"glibc-hwcaps/x86-64-v3",
	"glibc-hwcaps/x86-64-v2",
	"tls",
	"haswell",
	"avx512_1",
	PLATFORM,
};

struct loader {
	struct catalog *catalog;
	struct tree_entry *root, *current;
	struct system_setup system;
	const char *library_path;
	json_t *offered;       /* an array of paths for each name */
	json_t *plain_folders; /* the set of the paths of those without any variant_folders */
	size_t lookups;
};

/* The search for one library. */
struct library_search {
	struct loader *loader;
	const struct loaded *list;
	struct loaded found;
	struct buffer variants; /* of struct loaded: those that a newer CPU would take first */
};

static struct tree_entry *find(const struct loader *loader, struct tree_entry *folder,
			       const char *path)
{
	return tree_find(catalog_tree(loader->catalog), loader->root, folder, path);
}

struct loader *loader_new(struct catalog *catalog, struct tree_entry *root,
			  struct tree_entry *current, const char *library_path, const char *preload)
{
	struct loader *loader = xcalloc(1, sizeof(*loader));

	loader->catalog = catalog;
	loader->root = root;
	loader->current = current;
	system_setup_init(&loader->system, catalog_tree(catalog), root, preload);
	loader->library_path = library_path;
	loader->offered = json_object();
	loader->plain_folders = json_object();
	return loader;
}

void loader_free(struct loader *loader)
{
	system_setup_free(&loader->system);
	json_decref(loader->offered);
	json_decref(loader->plain_folders);
	free(loader);
}

bool loader_gave_up(const struct loader *loader)
{
	return loader->lookups > LOADER_LOOKUPS_MAX;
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
static bool try_file(const struct library_search *search, struct tree_entry *folder,
		     const char *name, struct loaded *out)
{
	struct loader *loader = search->loader;
	struct tree_entry *entry;
	struct file *file;

	if (++loader->lookups > LOADER_LOOKUPS_MAX)
		return false;
	entry = find(loader, folder, name);
	if (!entry || entry->type != ENTRY_FILE || entry_is_kernels_own(entry, loader->root))
		return false;
	file = catalog_read(loader->catalog, entry);
	if (file->type == FILE_FOREIGN ||
	    (file->type == FILE_HOST && !file->damaged &&
	     file->dynamic.machine != search->list->file->dynamic.machine))
		return false;
	out->file = file;
	out->entry = entry;
	out->origin = folder;
	return true;
}

static bool try_path(const struct library_search *search, const char *path, struct loaded *out)
{
	char *folder = xstrndup(path, (size_t)(basename(path) - path));
	bool found = try_file(search, find(search->loader, search->loader->current, folder),
			      basename(path), out);

	free(folder);
	return found;
}

/* Looks in the variant_folders from @first on. Returns whether @folder has any of them. */
static bool add_variants(struct library_search *search, struct tree_entry *folder, size_t first)
{
	bool has_any = false;

	for (size_t i = first; i < ARRAY_SIZE(variant_folders); i++) {
		struct tree_entry *inner = find(search->loader, folder, variant_folders[i]);
		struct loaded variant = search->found;

		if (!inner)
			continue;
		has_any = true;
		add_variants(search, inner, i + 1);
		if (try_file(search, inner, variant.name, &variant))
			buffer_add(&search->variants, &variant, sizeof(variant));
	}
	return has_any;
}

static bool try_folder(struct library_search *search, const char *path)
{
	struct loader *loader = search->loader;
	struct tree_entry *folder = find(loader, loader->current, path);

	if (folder && !json_object_get(loader->plain_folders, folder->path) &&
	    !add_variants(search, folder, 0))
		name_set_add(loader->plain_folders, folder->path);
	return try_file(search, folder, search->found.name, &search->found);
}

/* Returns what follows $NAME or ${NAME} at the start of @text, or NULL. */
static const char *after_variable(const char *text, const char *name)
{
	bool braces = text[0] == '$' && text[1] == '{';
	const char *rest = *text == '$' ? text_after(text + 1 + braces, name) : NULL;

	if (!rest || isalnum((unsigned char)*rest) || *rest == '_')
		return NULL;
	return braces ? text_after(rest, "}") : rest;
}

/* Expands @len bytes of a path that @owner names. Returns false if that is too long to be one. */
static bool expand(const struct loader *loader, const char *text, size_t len,
		   const struct loaded *owner, struct buffer *out)
{
	const char *end = text + len, *rest;

	for (out->len = 0; text < end && out->len < PATH_MAX; text = rest) {
		if ((rest = after_variable(text, "ORIGIN"))) {
			buffer_puts(out, owner->origin == loader->root
						 ? "/"
						 : path_in_root(loader, owner->origin));
		} else if ((rest = after_variable(text, "PLATFORM"))) {
			buffer_puts(out, PLATFORM);
		} else if ((rest = after_variable(text, "LIB"))) {
			buffer_puts(out, loader->system.lib);
		} else {
			buffer_putc(out, *text);
			rest = text + 1;
		}
	}
	return out->len < PATH_MAX;
}

/* An empty element of @folders means the current folder. */
static bool try_folders(struct library_search *search, const char *folders, const char *separators,
			const struct loaded *owner)
{
	struct buffer path = { 0 };
	bool found = false;

	if (folders && !*folders)
		return false;
	while (!found && folders && !loader_gave_up(search->loader)) {
		size_t len = strcspn(folders, separators);

		found = expand(search->loader, folders, len, owner, &path) &&
			try_folder(search, buffer_text(&path));
		folders = folders[len] ? folders + len + 1 : NULL;
	}
	buffer_free(&path);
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

/* Of several with the same name, the one nearest to the file that asks is taken. */
static bool try_offered(struct library_search *search, const struct loaded *asker)
{
	struct loaded *best = &search->found, other = *best;
	const json_t *path;
	size_t i;

	json_array_foreach(json_object_get(search->loader->offered, best->name), i, path)
		if (try_path(search, json_string_value(path), &other) &&
		    (!best->file || entry_shared_depth(other.origin, asker->origin) >
					    entry_shared_depth(best->origin, asker->origin)))
			*best = other;
	best->offered = best->file != NULL;
	return best->offered;
}

/* The loader takes one entry from the cache, and tries no other if that file is gone. */
static bool try_cache(struct library_search *search)
{
	struct loader *loader = search->loader;
	const struct ld_cache *cache = system_setup_cache(&loader->system);
	struct loaded variant = search->found;
	const json_t *path;
	size_t i;

	json_array_foreach(json_object_get(cache->cpu_variants, variant.name), i, path)
		if (try_path(search, json_string_value(path), &variant))
			buffer_add(&search->variants, &variant, sizeof(variant));
	json_array_foreach(json_object_get(cache->libraries, variant.name), i, path) {
		if (!find(loader, loader->root, json_string_value(path)))
			break;
		if (try_path(search, json_string_value(path), &search->found))
			return true;
	}
	return false;
}

static bool try_system(struct library_search *search, const struct loaded *asker)
{
	const struct loader *loader = search->loader;

	search->found.from_system = !loader->root->parent;
	return !asker->file->dynamic.no_default_path &&
	       (try_cache(search) || try_folders(search, loader->system.default_path, ":", asker));
}

static bool try_named_path(struct library_search *search, const struct loaded *asker)
{
	const char *name = search->found.name;
	struct buffer path = { 0 };
	bool found = expand(search->loader, name, strlen(name), asker, &path) &&
		     try_path(search, buffer_text(&path), &search->found);

	buffer_free(&path);
	return found;
}

static bool find_library(struct library_search *search)
{
	const struct loaded *asker = &search->list[search->found.needed_by];
	const struct loader *loader = search->loader;

	if (strchr(search->found.name, '/'))
		return try_named_path(search, asker);
	if (try_rpaths(search, asker) ||
	    try_folders(search, loader->library_path, ":;", search->list) ||
	    try_folders(search, asker->file->dynamic.runpath, ":", asker))
		return true;
	/* An image offers all its files, so for a program the image's own choice comes first. */
	if (loader->root->parent && search->list->file->dynamic.is_program)
		return try_system(search, asker) || try_offered(search, asker);
	return try_offered(search, asker) || try_system(search, asker);
}

/* A name that is asked for again, or is the SONAME of a loaded library, needs no search. */
static void load_name(struct loader *loader, const char *name, size_t needed_by, json_t *names,
		      struct buffer *list)
{
	struct library_search search = { .loader = loader,
					 .list = (const struct loaded *)list->data,
					 .found = { .name = name, .needed_by = needed_by } };
	const struct loaded *found = &search.found;
	bool is_new = true;

	if (loader_gave_up(loader) || !name_set_add(names, name))
		return;
	if (find_library(&search) && found->entry) {
		is_new = !strcmp(name, found->entry->path) ||
			 name_set_add(names, found->entry->path);
		name_set_add(names, found->file->dynamic.soname);
	}
	records_foreach(struct loaded, variant, search.variants)
		if (variant->entry != found->entry && name_set_add(names, variant->entry->path))
			buffer_add(list, variant, sizeof(*variant));
	if (is_new)
		buffer_add(list, found, sizeof(*found));
	buffer_free(&search.variants);
}

/* The loader does without one that it does not find. */
static void load_preloads(struct loader *loader, json_t *names, struct buffer *list)
{
	strings_foreach(name, loader->system.preloads) {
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
