/* A whole tarball or wheel: its members, their links, and the libraries that they ask for. */
#include "client/codeobj/program/program.h"
#include "fuzz.h"
#include "proto/util/file.h"

#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct target gpu = { .processor = "gfx90a" };
	const struct buffer gpus = { (char *)&gpu, sizeof(gpu), sizeof(gpu) };
	struct catalog *catalog = catalog_new(&gpus);
	char path[] = "/tmp/gpuinfo-fuzz-XXXXXX";
	int fd = mkstemp(path);

	if (fd < 0 || file_write(fd, (const char *)data, size) < 0)
		abort();
	close(fd);
	program_free(program_open(catalog, path, &(struct program_options){ .ignore_env = true }));
	catalog_free(catalog);
	unlink(path);
	return 0;
}
