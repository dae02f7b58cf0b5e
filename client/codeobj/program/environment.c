#include "client/codeobj/program/environment.h"

#include "client/codeobj/program/name.h"

static struct loaded loaded_from(struct tree_entry *entry)
{
	return (struct loaded){
		.name = entry->name, .file = entry->file, .entry = entry, .origin = entry->parent
	};
}

static bool is_unreadable(const struct file *file)
{
	return file->problem && !file->problem_is_harmless;
}

/* A file is judged as it is first loaded, so those that have most to say about that come first. */
enum host_rank {
	RANK_PROGRAM,
	RANK_GPU_LIBRARY,
	RANK_OTHER_LIBRARY,
};

static enum host_rank rank_of(const struct tree_entry *entry)
{
	const struct file *file = entry->file;

	if (file->dynamic.is_program)
		return RANK_PROGRAM;
	if (file->code || component_of_library(entry->name) || file_needs_rocm(file))
		return RANK_GPU_LIBRARY;
	return RANK_OTHER_LIBRARY;
}

static void add_hosts(const struct listing *listing, struct gatherer *gatherer, bool is_image)
{
	/* Other libraries matter if they lead to GPU code outside, and an image has no outside. */
	enum host_rank last = is_image ? RANK_GPU_LIBRARY : RANK_OTHER_LIBRARY;

	entries_foreach(entry, listing->files)
		gatherer_offer(gatherer, entry);
	entries_foreach(link, listing->links)
		gatherer_offer(gatherer, link);
	for (enum host_rank rank = RANK_PROGRAM; rank <= last; rank++)
		entries_foreach(entry, listing->files) {
			struct loaded first = loaded_from(entry);

			if (entry->file->type == FILE_HOST && rank_of(entry) == rank)
				gatherer_add_file(gatherer, &first);
		}
}

static void add_pytorch(const struct tree_entry *entry, struct part_list *parts,
			struct buffer *rocms)
{
	const struct pytorch *torch = &entry->file->pytorch;

	if (*torch->hip)
		rocms_set_release(rocms, entry->parent, torch->hip);
	else if (torch->assigns_hip)
		part_list_add_fault(parts, PART_WRONG_BUILD, entry->parent->path,
				    "%s is a build for %s%s, not for ROCm",
				    *torch->version ? torch->version : "this",
				    *torch->cuda ? "CUDA " : "the CPU only", torch->cuda);
}

/* A wheel whose name ends so holds only Python. */
static bool is_package(const struct tree_entry *entry)
{
	return entry->file->type == FILE_PACKAGE ||
	       (entry->file->type == FILE_ARCHIVE && name_matches(entry->name, "*.whl *.conda") &&
		!name_matches(entry->name, "*-none-any.whl"));
}

static bool is_compressed_document(const char *name)
{
	return name_matches(name, "*.gz *.bz2 *.xz *.zst") && !name_matches(name, "*.tar.*");
}

/* Returns whether an archive was passed over. An image's packages are left from building it. */
static bool add_container(const struct tree_entry *entry, struct part_list *parts, bool is_image)
{
	if (is_image || !is_package(entry))
		return !is_compressed_document(entry->name);
	part_list_add_fault(parts, PART_UNREADABLE, entry->path, "%s",
			    entry->file->problem ? entry->file->problem
						 : "a package inside another is not opened; check "
						   "it by its own name");
	return false;
}

static bool any_uses_kpack(const struct listing *listing)
{
	entries_foreach(entry, listing->files)
		if (entry->file->code && code_file_binary(entry->file->code)->uses_kpack)
			return true;
	return false;
}

static size_t add_others(const struct listing *listing, struct part_list *parts,
			 struct buffer *rocms, bool is_image)
{
	/* Archives are judged through their libraries, but a device package has none. */
	bool wants_kpack = !any_uses_kpack(listing);
	size_t unopened = 0;

	entries_foreach(entry, listing->files) {
		struct loaded loaded = loaded_from(entry);
		const struct file *file = entry->file;

		if (file->type == FILE_ARCHIVE || file->type == FILE_PACKAGE)
			unopened += add_container(entry, parts, is_image);
		else if (file->type == FILE_KPACK
				 ? wants_kpack
				 : file->type == FILE_GPU_CODE || is_unreadable(file))
			part_list_add_file(parts, entry->path, &loaded, true);
		else if (file->type == FILE_PYTORCH)
			add_pytorch(entry, parts, rocms);
	}
	return unopened;
}

size_t environment_gather(struct catalog *catalog, const struct listing *listing,
			  struct gatherer *gatherer, struct part_list *parts, struct buffer *rocms,
			  bool is_image)
{
	catalog_read_all(catalog, &listing->files);
	add_hosts(listing, gatherer, is_image);
	records_foreach(struct kernel_folder, folder, listing->kernel_folders)
		gatherer_add_kernel_folder(gatherer, folder->component, folder->entry);
	records_foreach(struct unreadable_folder, folder, listing->unreadable)
		part_list_add_fault(parts, PART_UNREADABLE, folder->entry->path, "%s",
				    strerror(-folder->code));
	return add_others(listing, parts, rocms, is_image);
}
