/*
 * Asks the real HIP runtime whether the first GPU takes each file's code.
 *
 *   hip-will-load LIBAMDHIP64 FILE...
 *
 * Prints one line for each file: "loads", or the name of HIP's error. The name tells how to load:
 *
 *   *.so       is opened, so its constructors run, and then the first kernel of each of its bundles
 *              is loaded as for a launch.
 *   *.fatbin   is registered as a library would register it, and its kernel add_one is loaded.
 *   the rest   goes to hipModuleLoad.
 *
 * What is registered stays so and can spoil later answers. The program therefore ends early after a
 * library, and after a .fatbin that fails.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

	if ((!bundle_count || bundle != last_bundle) && bundle_count < BUNDLES_MAX - 1)
		first_kernels[bundle_count++] = kernel;
	last_bundle = bundle;
	real(bundle, kernel, function, name, limit, a, b, c, d, e);
}

/* The test libraries are linked without the static part of the C library, which has this. */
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

static int load_fat_binary(const char *path)
{
	static struct wrapper {
		uint32_t magic, version;
		void *bundle, *unused;
	} wrappers[BUNDLES_MAX];
	void *(*register_bundle)(struct wrapper *) = dlsym(hip, "__hipRegisterFatBinary");
	struct wrapper *wrapper = &wrappers[bundle_count];
	int fd = open(path, O_RDONLY);
	off_t size = lseek(fd, 0, SEEK_END);

	*wrapper = (struct wrapper){ .magic = 0x48495046, .version = 1 };
	wrapper->bundle = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (wrapper->bundle == MAP_FAILED) {
		perror(path);
		_exit(2);
	}
	close(fd);
	/* HIP knows a kernel by the address of its stub, and any unique one will do. */
	__hipRegisterFunction(register_bundle(wrapper), wrapper, "add_one", "add_one", -1U, NULL,
			      NULL, NULL, NULL, NULL);
	return call("hipFuncGetAttributes", wrapper);
}

static bool has_suffix(const char *path, const char *suffix)
{
	return strrchr(path, '.') && !strcmp(strrchr(path, '.'), suffix);
}

static int load(const char *path)
{
	if (has_suffix(path, ".so"))
		return load_library(path);
	if (has_suffix(path, ".fatbin"))
		return load_fat_binary(path);
	return call("hipModuleLoad", path);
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
		int status = load(*path);

		puts(status ? error_name(status) : "loads");
		fflush(stdout);
		if (has_suffix(*path, ".so") || (status && has_suffix(*path, ".fatbin")))
			break;
	}
	/* HIP's teardown would wait for the GPU. */
	_exit(0);
}
