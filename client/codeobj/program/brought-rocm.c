#include "client/codeobj/program/brought-rocm.h"

#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

static struct brought_rocm *rocms_get(const struct buffer *list, size_t position)
{
	struct brought_rocm **rocms = (struct brought_rocm **)list->data;

	return position < list->len / sizeof(*rocms) ? rocms[position] : NULL;
}

/* HIP opens comgr while it runs, so the loader does not list it. They are installed together. */
static enum support read_spirv(struct catalog *catalog, struct tree_entry *root,
			       const struct tree_entry *library)
{
	static const char *const names[] = { "libamd_comgr.so.3", "libamd_comgr.so" };

	array_foreach(name, names) {
		struct tree_entry *comgr =
			tree_find(catalog_tree(catalog), root, library->parent, *name);

		if (comgr && comgr->type == ENTRY_FILE)
			return catalog_read(catalog, comgr)->rocm.spirv;
	}
	return SUPPORT_UNKNOWN;
}

/* Distributions mix releases, and then HIP's counts, since HIP reads the bundles. */
static void combine(struct brought_rocm *rocm, const struct rocm_library *hip,
		    const struct rocm_library *hsa)
{
	rocm->release_is_exact = hip->exact || hsa->exact;
	rocm->files = (struct rocm_files){
		.release = hip->exact ? hip->release : MAX(hip->release, hsa->release),
		.processors = hsa->processors,
		.hip_processors = hip->processors,
		.kpack = hip->kpack,
	};
}

/* Adds a copy of @wanted, unless the list has the same ROCm. */
static struct brought_rocm *find_or_add(struct buffer *list, const struct brought_rocm *wanted)
{
	struct brought_rocm *rocm;

	for (size_t i = 0; (rocm = rocms_get(list, i)); i++)
		if (wanted->is_missing
			    ? rocm->is_missing && rocm->files.release == wanted->files.release
			    : rocm->library == wanted->library && rocm->hsa == wanted->hsa)
			return rocm;
	rocm = xmalloc(sizeof(*rocm));
	*rocm = *wanted;
	buffer_add(list, &rocm, sizeof(rocm));
	return rocm;
}

/*
 * The name of a HIP that is not found still gives its major release. Judging by the last of those
 * keeps an older ROCm on the node from turning the unknown into a no.
 */
static struct brought_rocm *add_missing(struct buffer *list, const struct buffer *loaded)
{
	static const struct {
		const char *name;
		unsigned int release;
	} names[] = {
		{ "libamdhip64.so.5", ROCM(5, 7) },
		{ "libamdhip64.so.6", ROCM(6, 4) },
		{ "libamdhip64.so.7", ROCM(7, 2) },
	};
	const struct tree_entry *first =
		loaded->len ? ((const struct loaded *)loaded->data)->entry : NULL;

	records_foreach(struct loaded, library, *loaded)
		array_foreach(known, names)
			if (first && !library->file && !strcmp(library->name, known->name))
				return find_or_add(list, &(struct brought_rocm){
								 .library = first,
								 .is_missing = true,
								 .files.release = known->release });
	return NULL;
}

struct brought_rocm *rocms_add(struct buffer *list, struct catalog *catalog,
			       struct tree_entry *root, const struct buffer *loaded)
{
	static const struct rocm_library none;
	const struct loaded *by_role[ROLE_COUNT] = { 0 }, *hip, *hsa, *first;
	struct brought_rocm rocm;

	records_foreach(struct loaded, library, *loaded)
		if (library->entry && !by_role[library->file->rocm.role])
			by_role[library->file->rocm.role] = library;
	hip = by_role[ROLE_HIP];
	hsa = by_role[ROLE_HSA];
	first = hip ? hip : hsa;
	if (!first)
		return add_missing(list, loaded);
	rocm = (struct brought_rocm){ .library = first->entry,
				      .hsa = hsa ? hsa->entry : NULL,
				      .from_system = first->from_system };
	combine(&rocm, hip ? &hip->file->rocm : &none, hsa ? &hsa->file->rocm : &none);
	if (rocm.files.release >= SPIRV_RELEASE)
		rocm.files.spirv = read_spirv(catalog, root, first->entry);
	return find_or_add(list, &rocm);
}

/* An HSA runtime is also found without its HIP, which then tells more. */
static size_t nearness(const struct brought_rocm *rocm, const struct tree_entry *entry)
{
	return entry_shared_depth(rocm->library, entry) * 2 + (rocm->library != rocm->hsa);
}

struct brought_rocm *rocms_nearest(const struct buffer *list, const struct tree_entry *entry)
{
	struct brought_rocm *best = NULL, *rocm;

	for (size_t i = 0; (rocm = rocms_get(list, i)); i++)
		if (!best || nearness(rocm, entry) > nearness(best, entry))
			best = rocm;
	return best;
}

void rocms_set_release(const struct buffer *list, const struct tree_entry *folder,
		       const char *release)
{
	struct brought_rocm *rocm;
	struct error ignored;

	for (size_t i = 0; (rocm = rocms_get(list, i)); i++)
		if (!rocm->release_is_exact && !rocm->is_missing &&
		    entry_is_within(rocm->library, folder))
			runtime_parse_release(release, &rocm->files.release, &ignored);
}

/* The name of HIP's library ends in this. Releases after 7 have kept that number so far. */
static unsigned int hip_major(unsigned int release)
{
	return MIN(release / ROCM(1, 0), 7U);
}

const char *rocm_hip_missing_from(const struct brought_rocm *rocm, unsigned int release)
{
	const struct file *hip = rocm->library->file;
	unsigned int major = hip_major(release);

	if (!release || hip->rocm.role != ROLE_HIP || !hip->rocm.release ||
	    hip_major(hip->rocm.release) == major)
		return NULL;
	/* A host's release is its HSA runtime's, and a distribution may add any HIP. */
	if (rocm->hsa && hip_major(rocm->hsa->file->rocm.release) == major)
		return NULL;
	return hip->dynamic.soname ? hip->dynamic.soname : rocm->library->name;
}

void rocms_free(struct buffer *list)
{
	struct brought_rocm *rocm;

	for (size_t i = 0; (rocm = rocms_get(list, i)); i++)
		free(rocm);
	buffer_free(list);
}
