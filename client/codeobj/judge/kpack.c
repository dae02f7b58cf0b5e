/* Finds a library's bundles in kpack archives, as HIP's loader does. */
#include "client/codeobj/judge/outcome.h"

#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <stdlib.h>

/* Four spellings of the GPU's own target, and four of its family's. */
#define WANTED_MAX 8

struct kpack_search {
	struct code_file *file;
	const struct kpack_reference *reference;
	const struct view *view;
	const struct view_gpu *gpu;
	struct target wanted[WANTED_MAX]; /* in the order in which they are tried */
	size_t wanted_count;
	struct buffer archives; /* of struct code_file *, in the order in which they are tried */
	struct code_file *unreadable; /* the first archive that could not be read */

	struct outcome *outcomes;
	bool *found; /* for each bundle */
	bool has_archive;
};

/* With both features, with sramecc alone, with xnack alone, and with neither. */
static void want(struct kpack_search *search, const char *processor)
{
	const struct target *gpu = &search->gpu->target;

	for (int dropped = 0; processor && dropped < 4; dropped++) {
		struct target target = { .sramecc = dropped & 2 ? FEATURE_UNSTATED : gpu->sramecc,
					 .xnack = dropped & 1 ? FEATURE_UNSTATED : gpu->xnack };

		if ((dropped & 2 && !gpu->sramecc) || (dropped & 1 && !gpu->xnack))
			continue;
		memcpy(target.processor, processor, strnlen(processor, PROCESSOR_NAME_MAX - 1));
		search->wanted[search->wanted_count++] = target;
	}
}

static void add_archive(struct kpack_search *search, const char *path)
{
	struct code_file *archive = code_file_open_archive(search->file, path);
	const struct binary *binary = archive ? code_file_binary(archive) : NULL;

	if (!binary || !binary->is_kpack)
		return;
	if (!code_file_failure(archive) && !*binary->unsupported.message)
		buffer_add(&search->archives, &archive, sizeof(struct code_file *));
	else if (!search->unreadable)
		search->unreadable = archive;
}

/* The variables are the caller's, and count only where the rest of its environment does. */
static const char *variable(const struct kpack_search *search, const char *name)
{
	const char *value = search->view->job.caller ? getenv(name) : NULL;

	return value && *value ? value : NULL;
}

static bool is_disabled(const struct kpack_search *search)
{
	const char *value = variable(search, "ROCM_KPACK_DISABLE");

	return value && *value != '0';
}

static void add_listed_archives(struct kpack_search *search, const char *list)
{
	const char *word;
	size_t len;

	while (list && (word = text_next_word(&list, ":", &len))) {
		char *given = xstrndup(word, len), *path = realpath(given, NULL);

		if (path)
			add_archive(search, path);
		free(path);
		free(given);
	}
}

static void find_archives(struct kpack_search *search)
{
	const char *replacement = variable(search, "ROCM_KPACK_PATH");
	struct buffer path = { 0 };
	char id[TARGET_ID_MAX];

	add_listed_archives(search,
			    replacement ? replacement : variable(search, "ROCM_KPACK_PATH_PREFIX"));
	if (replacement)
		return;
	strings_foreach(pattern, search->reference->paths) {
		size_t count = strstr(pattern, KPACK_TARGET) ? search->wanted_count : 1;

		for (size_t i = 0; i < count; i++, path.len = 0) {
			kpack_expand_path(pattern, target_format(&search->wanted[i], id), &path);
			add_archive(search, buffer_text(&path));
		}
	}
	buffer_free(&path);
}

/* The index of the library's bundle that an archive's @bundle is, or SIZE_MAX. */
static size_t index_of(const struct kpack_search *search, const struct bundle *bundle)
{
	const char *rest = text_after(bundle->member, search->reference->name);
	uint64_t index;

	if (rest && *rest == '#' && text_to_u64(rest + 1, 10, &index) &&
	    index < search->reference->bundle_count)
		return index;
	return SIZE_MAX;
}

static void take_bundles(struct kpack_search *search, struct code_file *archive,
			 const struct target *target)
{
	const struct binary *binary = code_file_binary(archive);
	bool is_fallback = search->has_archive;

	for (size_t i = 0; i < binary->object_count; i++) {
		struct bundle entry = binary->bundles[binary->objects[i].bundle];
		struct outcome *outcome;
		size_t index;

		if (!target_equal(&binary->objects[i].label, target))
			continue;
		search->has_archive = true;
		index = index_of(search, &entry);
		if (index == SIZE_MAX || search->found[index])
			continue;
		search->found[index] = true;
		outcome = &search->outcomes[index];
		entry = (struct bundle){ CONTAINER_KPACK, .first = i, .count = 1 };
		outcome_of_bundle(archive, &entry, search->view, search->gpu, outcome);
		if (is_fallback && outcome->finding.verdict == VERDICT_YES) {
			outcome->finding.reason.len = 0;
			conclude(&outcome->finding, VERDICT_UNKNOWN,
				 "the code is not in the first kpack archive for this GPU, and "
				 "older builds of HIP look no further");
		}
	}
}

static void explain_miss(const struct kpack_search *search, struct outcome *out)
{
	const char *processor = search->gpu->target.processor;
	struct finding *finding = &out->finding;

	*out = (struct outcome){ .lost = !search->unreadable, .absent = !search->unreadable };
	if (search->unreadable) {
		const struct binary *binary = code_file_binary(search->unreadable);

		conclude(finding, VERDICT_UNKNOWN, "a kpack archive cannot be read: %s",
			 code_file_failure(search->unreadable) ? binary->err.message
							       : binary->unsupported.message);
	} else if (is_disabled(search)) {
		conclude(finding, VERDICT_NO,
			 "ROCM_KPACK_DISABLE keeps HIP from its code; unset it");
		out->absent = false;
	} else if (search->has_archive) {
		conclude(finding, VERDICT_NO, "the kpack archives have no code of it for %s",
			 processor);
	} else {
		conclude(finding, VERDICT_NO, "there is no kpack archive for %s at ", processor);
		if (variable(search, "ROCM_KPACK_PATH"))
			buffer_puts(&finding->reason, "ROCM_KPACK_PATH");
		else
			kpack_expand_path(search->reference->paths.data, processor,
					  &finding->reason);
	}
}

bool outcomes_from_kpack(struct code_file *file, const struct view *view,
			 const struct view_gpu *gpu, struct outcome *outcomes)
{
	const struct kpack_reference *reference = &code_file_binary(file)->kpack;
	struct kpack_search search = { file,
				       reference,
				       view,
				       gpu,
				       .outcomes = outcomes,
				       .found = xcalloc(reference->bundle_count, sizeof(bool)) };
	bool disabled = is_disabled(&search);
	struct code_file **archives;

	want(&search, gpu->target.processor);
	want(&search, match_family(view, gpu));
	if (!disabled)
		find_archives(&search);
	archives = (struct code_file **)search.archives.data;
	for (size_t i = 0; i < search.wanted_count; i++)
		for (size_t n = 0; n < search.archives.len / sizeof(struct code_file *); n++)
			take_bundles(&search, archives[n], &search.wanted[i]);
	for (size_t i = 0; i < reference->bundle_count; i++) {
		if (!search.found[i])
			explain_miss(&search, &outcomes[i]);
		outcomes[i].registered = true;
	}
	buffer_free(&search.archives);
	free(search.found);
	return search.has_archive || search.unreadable || disabled;
}
