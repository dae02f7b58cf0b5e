#include "client/codeobj/program/component.h"

#include "client/codeobj/program/name.h"

/* A library's name goes on with ".so", or with "-" and a hash if a wheel has renamed it. */
static const struct component components[] = {
	{
		.name = "rocBLAS",
		.libraries = "librocblas[.-]*",
		.traits = AVOIDS_OPTIONAL,
		.layout = LAYOUT_TENSILE,
		.variable = "ROCBLAS_TENSILE_LIBPATH",
		/* Debian's packages put a version where the star is. */
		.folders = "../../Tensile/library library ../rocblas/library ../Tensile/library "
			   "rocblas/library rocblas/*/library",
		.usual_folder = "rocblas/library",
		.known_as = "*/rocblas/library */rocblas/[0-9]*/library",
		.failure = "the first matrix product fails",
	},
	{
		.name = "hipBLASLt",
		.libraries = "libhipblaslt[.-]*",
		.if_optional = "PyTorch and rocBLAS do without it",
		.traits = NAMED_FOLDER_IS_FLAT,
		.layout = LAYOUT_TENSILE,
		.variable = "HIPBLASLT_TENSILE_LIBPATH",
		.folders = "hipblaslt/library hipblaslt/*/library ../Tensile/library library",
		.usual_folder = "hipblaslt/library",
		.known_as = "*/hipblaslt/library */hipblaslt/[0-9]*/library",
		.failure = "it finds no algorithm",
	},
	{
		.name = "hipSPARSELt",
		.libraries = "libhipsparselt[.-]*",
		.if_optional = "only structured sparse products need it",
		.traits = NAMED_FOLDER_IS_FLAT,
		.layout = LAYOUT_TENSILE,
		.variable = "ROCSPARSELT_TENSILE_LIBPATH",
		.folders = "hipsparselt/library hipsparselt/*/library ../Tensile/library library",
		.usual_folder = "hipsparselt/library",
		.known_as = "*/hipsparselt/library */hipsparselt/[0-9]*/library",
		.failure = "its products fail",
	},
	{
		.name = "AOTriton",
		.libraries = "libaotriton*",
		.if_optional = "PyTorch uses slower attention without it",
		.layout = LAYOUT_FOLDERS,
		.folders = "aotriton.images",
		.known_as = "*/aotriton.images",
		.failure = "its kernels fail",
	},
	{
		.name = "AITER",
		.if_optional = "its other operators are compiled on first use",
		.layout = LAYOUT_FOLDERS,
		.known_as = "*/aiter_meta/hsa */aiter/hsa",
		.failure = "its assembly operators fail",
	},
	{
		.name = "RCCL",
		.libraries = "librccl[.-]*",
		.if_optional = "only jobs on several GPUs need it",
	},
	{
		.name = "Composable Kernel",
		.libraries = "libMIOpenCK*",
		.traits = UNEVEN_BUNDLES,
		.if_optional = "MIOpen uses other kernels without it",
	},
	{ .name = "MIOpen", .libraries = "libMIOpen[.-]*", .traits = COMPILES_KERNELS },
	{ .name = "rocFFT", .libraries = "librocfft[.-]*", .traits = COMPILES_KERNELS },
	{
		.name = "PyTorch",
		.libraries = "libtorch_hip[.-]* libmslk* fbgemm_gpu*",
		.traits = UNEVEN_BUNDLES | AVOIDS_OPTIONAL,
	},
	{
		.name = "the ROCm runtime",
		.libraries = "libhsa-* libamdhip64* libamd_comgr* libhiprtc* libamdocl* "
			     "libLLVM[.-]* librocm-debug-agent* librocprofiler*",
		.traits = IS_RUNTIME,
	},
};

const struct component *component_of_library(const char *file_name)
{
	array_foreach(component, components)
		if (name_matches(file_name, component->libraries))
			return component;
	return NULL;
}

const struct component *component_of_folder(const char *path)
{
	array_foreach(component, components)
		if (name_matches(path, component->known_as))
			return component;
	return NULL;
}

const struct component *component_of_stray_tensile(void)
{
	return &components[0];
}

bool component_has(const struct component *component, unsigned int traits)
{
	return component && component->traits & traits;
}
