/* A file through to its verdict. From the first "KPAK" on, the input is a kpack archive for it. */
#include "fuzz.h"

#include "client/codeobj/judge/judge.h"

#include <assert.h>

static const struct gpu gpu = {
	.usable = true,
	.target = { .processor = "gfx90a", .sramecc = FEATURE_ON, .xnack = FEATURE_OFF },
};

static struct code_file *preload(const void *bytes, size_t len)
{
	struct memory_input memory;
	struct code_file *file;

	memory_input_init(&memory, bytes, len, NULL);
	file = code_file_open_input(&memory.input);
	code_file_preload(file, &gpu.target, 1);
	return file;
}

static struct code_file *lend_archive(void *archive, UNUSED const char *path)
{
	return archive;
}

static void judge(struct code_file *file, unsigned int release)
{
	struct view_gpu seen = { &gpu, gpu.target, .known = SUPPORT_YES, .hsa_known = SUPPORT_YES };
	struct view view = { .gpus = &seen, .count = 1, .visible_count = 1 };
	struct judgement judgement;

	runtime_from_release(NULL, release, &view.runtime);
	judge_file(file, &view, &seen, &judgement);
	assert(judgement.reason.len);
	assert(!strstr(buffer_text(&judgement.reason), "the code for this GPU was not read"));
	assert(judgement.verdict == VERDICT_NO || !judgement.lost_bundles);
	judgement_free(&judgement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned int releases[] = { ROCM(5, 2), ROCM(6, 3), ROCM(7, 10) };
	const uint8_t *magic = size ? memmem(data + 1, size - 1, "KPAK", 4) : NULL;
	size_t len = magic ? (size_t)(magic - data) : size;
	struct code_file *file = preload(data, len);
	struct code_file *archive = magic ? preload(magic, size - len) : NULL;

	code_file_set_opener(file, lend_archive, archive);
	array_foreach(release, releases)
		if (!code_file_failure(file))
			judge(file, *release);
	code_file_close(archive);
	code_file_close(file);
	return 0;
}
