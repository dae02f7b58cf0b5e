/* Runs a fuzz target on the files named as arguments, without libFuzzer. */
#include "fuzz.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
	FILE *file = fopen(path, "re");
	struct stat status;
	uint8_t *data;

	if (!file || fstat(fileno(file), &status) < 0)
		err(EXIT_FAILURE, "%s", path);
	/* Exactly the file's size, so that a sanitizer sees a read past the end. */
	data = malloc(status.st_size);
	if (!data || fread(data, 1, status.st_size, file) != (size_t)status.st_size)
		err(EXIT_FAILURE, "%s", path);
	fclose(file);
	fprintf(stderr, "%s\n", path);
	LLVMFuzzerTestOneInput(data, status.st_size);
	free(data);
}

/* Weak, so that libFuzzer's main takes over where it is linked. */
__attribute__((weak)) int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		replay(argv[i]);
	return EXIT_SUCCESS;
}
