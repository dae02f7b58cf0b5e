/*
 * Asks the real HIP runtime whether the first GPU takes each file's code.
 *
 *   hip-will-load LIBAMDHIP64 FILE...
 *
 * Prints one line for each file: "loads", or the name of HIP's error. A bundle or code object goes
 * to hipModuleLoad. A file whose name ends in .so is opened, so its constructors run, and then the
 * first kernel of each of its bundles is loaded as it would be for a launch. HIP keeps state about
 * libraries, so give each a process of its own.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BUNDLES_MAX 4096

static void *hip;
static const void *first_kernels[BUNDLES_MAX];
static int bundle_count;

typedef void register_fn(void *bundle, const void *kernel, char *function, const char *name,
			 unsigned int limit, void *a, void *b, void *c, void *d, void *e);
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): HIP's own name */
register_fn __hipRegisterFunction;

/* A library's constructor calls this for each kernel, and finds ours before HIP's. */
void __hipRegisterFunction(void *bundle, const void *kernel, char *function, const char *name,
			   unsigned int limit, void *a, void *b, void *c, void *d, void *e)
{
	register_fn *real = dlsym(hip, "__hipRegisterFunction");
	static const void *last_bundle;

	if (bundle != last_bundle && bundle_count < BUNDLES_MAX)
		first_kernels[bundle_count++] = kernel;
	last_bundle = bundle;
	real(bundle, kernel, function, name, limit, a, b, c, d, e);
}

/* The test libraries are linked without the static part of the C library, which has this. */
int atexit(void (*function)(void));
int atexit(void (*function)(void))
{
	(void)function;
	return 0;
}

/* Both functions that we call take a place for their result, and what to load. */
static int call(const char *name, const void *what)
{
	int (*function)(void *result, const void *what) = dlsym(hip, name);
	void *result[64];

	return function(result, what);
}

static int load_library(const char *path)
{
	int status = 0;

	if (!dlopen(path, RTLD_LAZY)) {
		fprintf(stderr, "%s\n", dlerror());
		_exit(2);
	}
	for (int i = 0; !status && i < bundle_count; i++)
		status = call("hipFuncGetAttributes", first_kernels[i]);
	return status;
}

int main(int argc, char **argv)
{
	const char *(*error_name)(int status);

	hip = argc > 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	if (!hip) {
		fprintf(stderr, "%s\n", argc > 2 ? dlerror() : "usage: hip-will-load HIP FILE...");
		return 2;
	}
	error_name = dlsym(hip, "hipGetErrorName");
	for (char **path = argv + 2; *path; path++) {
		const char *suffix = strrchr(*path, '.');
		int status = suffix && !strcmp(suffix, ".so") ? load_library(*path)
							      : call("hipModuleLoad", *path);

		puts(status ? error_name(status) : "loads");
		fflush(stdout);
	}
	/* HIP's teardown would wait for the GPU. */
	_exit(0);
}
