/*
 * Makes the first real call into rocBLAS, hipBLASLt or rocFFT on the first GPU.
 *
 *   call-library PATH
 *
 * The file's name says which library it is. Exits with 0 if every call succeeds. A simulated GPU
 * runs no kernels, so this shows that the library finds, loads and launches its code.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SIDE 64

/* The values of the libraries' own constants, whose headers the tests do not have. */
enum {
	ROCBLAS_OPERATION_NONE = 111,
	HIP_R_32F = 0,
	HIPBLAS_COMPUTE_32F = 2,
	ROCFFT_DEFAULT = 0, /* in place, a forward complex transform, single precision */
};

static void *library;

static void *find(const char *name)
{
	void *function = dlsym(library, name);

	if (!function) {
		fprintf(stderr, "%s\n", dlerror());
		_exit(2);
	}
	return function;
}

static void require(const char *name, int status)
{
	if (status == 0)
		return;
	fprintf(stderr, "%s gives %d\n", name, status);
	_exit(1);
}

/* Each of these functions returns a status, and has the parameters of its arguments' types. */
#define CALL(name, parameters, ...) require(#name, ((int(*) parameters)find(#name))(__VA_ARGS__))

static void call_rocblas(void)
{
	const float one = 1;
	void *handle, *matrix;

	CALL(rocblas_create_handle, (void **), &handle);
	CALL(hipMalloc, (void **, size_t), &matrix, sizeof(float[SIDE][SIDE]));
	CALL(rocblas_saxpy, (void *, int, const float *, void *, int, void *, int), handle, SIDE,
	     &one, matrix, 1, matrix, 1);
	CALL(rocblas_sgemm,
	     (void *, int, int, int, int, int, const float *, void *, int, void *, int,
	      const float *, void *, int),
	     handle, ROCBLAS_OPERATION_NONE, ROCBLAS_OPERATION_NONE, SIDE, SIDE, SIDE, &one, matrix,
	     SIDE, matrix, SIDE, &one, matrix, SIDE);
}

static void call_hipblaslt(void)
{
	void *handle, *product, *layout, *preference;
	uint64_t algorithm[64];
	int count = 0;

	CALL(hipblasLtCreate, (void **), &handle);
	CALL(hipblasLtMatmulDescCreate, (void **, int, int), &product, HIPBLAS_COMPUTE_32F,
	     HIP_R_32F);
	CALL(hipblasLtMatrixLayoutCreate, (void **, int, uint64_t, uint64_t, int64_t), &layout,
	     HIP_R_32F, SIDE, SIDE, SIDE);
	CALL(hipblasLtMatmulPreferenceCreate, (void **), &preference);
	CALL(hipblasLtMatmulAlgoGetHeuristic,
	     (void *, void *, void *, void *, void *, void *, void *, int, void *, int *), handle,
	     product, layout, layout, layout, layout, preference, 1, algorithm, &count);
	require("the lack of an algorithm", count == 0);
}

static void call_rocfft(void)
{
	const size_t length = SIDE;
	void *plan;

	require("rocfft_setup", ((int (*)(void))find("rocfft_setup"))());
	CALL(rocfft_plan_create, (void **, int, int, int, size_t, const size_t *, size_t, void *),
	     &plan, ROCFFT_DEFAULT, ROCFFT_DEFAULT, ROCFFT_DEFAULT, 1, &length, 1, NULL);
}

int main(int argc, char **argv)
{
	library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	if (!library) {
		fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: call-library PATH");
		return 2;
	}
	if (strstr(argv[1], "librocblas"))
		call_rocblas();
	else if (strstr(argv[1], "libhipblaslt"))
		call_hipblaslt();
	else
		call_rocfft();
	/* HIP's teardown would wait for the GPU. */
	_exit(0);
}
