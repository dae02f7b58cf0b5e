#include "client/codeobj/program/system-setup.h"

#include "client/codeobj/reader/input.h"
#include "proto/util/text.h"

#include <unistd.h>

/* These are compiled into the loader, and differ between distributions. */
static const struct distribution {
	const char *lib, *default_path;
} distributions[] = {
	{ "lib/" PLATFORM "-linux-gnu", "/$LIB:/usr/$LIB:/lib:/usr/lib" },
	{ "lib64", "/$LIB:/usr/$LIB" },
	{ "lib", "/$LIB:/usr/$LIB" },
};

/* The C library lies in the system's $LIB. A lib64 that is only a link to lib does not count. */
static const struct distribution *find_distribution(struct tree *tree, struct tree_entry *root)
{
	struct tree_entry *tops[] = { root, tree_find(tree, root, root, "usr") };

	array_foreach(distribution, distributions)
		array_foreach(top, tops) {
			struct tree_entry *lib = tree_find(tree, root, *top, distribution->lib);

			if (lib && !strcmp(lib->name, basename(distribution->lib)) &&
			    tree_find(tree, root, lib, "libc.so.6"))
				return distribution;
		}
	return &distributions[ARRAY_SIZE(distributions) - 1];
}

/* Like the loader, this does without a file that cannot be read. */
static void read_file(const struct system_setup *setup, const char *path, struct buffer *out)
{
	const struct tree_entry *entry = tree_find(setup->tree, setup->root, setup->root, path);
	struct file_input file;
	struct error ignored;

	if (!entry || file_input_open(&file, entry->path, &ignored) < 0)
		return;
	span_load(span_of(&file.input), 0, file.input.size, path, out);
	close(file.fd);
}

static void add_preloads(struct system_setup *setup, const char *names, const char *separators)
{
	const char *name;
	size_t len;

	while (names && (name = text_next_word(&names, separators, &len))) {
		buffer_add(&setup->preloads, name, len);
		buffer_putc(&setup->preloads, '\0');
	}
}

void system_setup_init(struct system_setup *setup, struct tree *tree, struct tree_entry *root,
		       const char *preload)
{
	const struct distribution *distribution = find_distribution(tree, root);
	struct buffer text = { 0 };

	*setup = (struct system_setup){ distribution->lib, distribution->default_path, .tree = tree,
					.root = root };
	add_preloads(setup, preload, " :");
	read_file(setup, "etc/ld.so.preload", &text);
	for (char *rest = buffer_text(&text), *line; (line = strsep(&rest, "\n"));)
		add_preloads(setup, strsep(&line, "#"), " \t:");
	buffer_free(&text);
}

void system_setup_free(struct system_setup *setup)
{
	buffer_free(&setup->preloads);
	ld_cache_free(&setup->cache);
}

const struct ld_cache *system_setup_cache(struct system_setup *setup)
{
	struct buffer bytes = { 0 };

	if (!setup->cache.libraries) {
		read_file(setup, "etc/ld.so.cache", &bytes);
		setup->cache = ld_cache_parse(buffer_text(&bytes), bytes.len);
		buffer_free(&bytes);
	}
	return &setup->cache;
}
