/* What check reads from a file besides its GPU code, under each name that selects a parser. */
#include "client/codeobj/program/file.h"
#include "client/codeobj/program/ld-cache.h"
#include "client/codeobj/program/name.h"
#include "fuzz.h"
#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

static void read_as(const char *path, const char *bytes, size_t len)
{
	struct file *file = xcalloc(1, sizeof(*file));
	char head[FILE_HEAD_BYTES] = { 0 };
	const struct buffer no_gpus = { 0 };
	struct memory_input memory;

	memcpy(head, bytes, MIN(len, sizeof(head)));
	memory_input_init(&memory, bytes, len, NULL);
	file->type = file_type_of(path, head);
	if (file_is_worth_reading(file->type))
		file_read(file, basename(path), &memory.input, &no_gpus);
	file_free(file);
}

static void read_as_name(const char *bytes, size_t len)
{
	char *name = xstrndup(bytes, MIN(len, 4096)), processor[PROCESSOR_NAME_MAX];
	struct buffer pattern = { 0 };

	if (name_processor(name_without_targets(name, &pattern), processor))
		abort();
	buffer_free(&pattern);
	free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {
		"/libhsa-runtime64.so.1",
		"/libamdhip64.so",
		"/torch/version.py",
		"/TensileLibrary_lazy_gfx90a.dat",
		"/TensileLibrary_lazy_gfx90a.dat.zlib",
	};
	const char *bytes = (const char *)data;
	struct ld_cache cache = ld_cache_parse(bytes, size);

	array_foreach(path, paths)
		read_as(*path, bytes, size);
	read_as_name(bytes, size);
	ld_cache_free(&cache);
	return 0;
}
