/* Calls libgpuinfo for test_library.py, and prints what comes back. */
#include <errno.h>
#include <gpuinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct gpuinfo_client *client;

static void check(int r)
{
	if (r == 0)
		return;
	printf("%d %s\n", r, gpuinfo_client_get_error(client));
	exit(1);
}

#define PRINT_UINTS(count, call)                                                                   \
	do {                                                                                       \
		uint64_t out[count];                                                               \
		check(call);                                                                       \
		for (int n = 0; n < (count); n++)                                                  \
			printf("%" PRIu64 "\n", out[n]);                                           \
	} while (0)

static void print_names(const struct gpuinfo_isa *isa,
			const char *(*get)(const struct gpuinfo_isa *isa, size_t position))
{
	for (size_t i = 0; get(isa, i); i++)
		puts(get(isa, i));
}

static void print_isa(const struct gpuinfo_isa *isa)
{
	bool generic, fast_f16;

	check(gpuinfo_isa_get_generic(isa, &generic));
	check(gpuinfo_isa_get_fast_f16(isa, &fast_f16));
	printf("%s\n%d\n%d\n", gpuinfo_isa_get_name(isa), generic, fast_f16);
	PRINT_UINTS(1, gpuinfo_isa_get_workgroup_max_size(isa, out));
	PRINT_UINTS(3, gpuinfo_isa_get_workgroup_max_dim(isa, out));
	PRINT_UINTS(1, gpuinfo_isa_get_grid_max_size(isa, out));
	PRINT_UINTS(3, gpuinfo_isa_get_grid_max_dim(isa, out));
	PRINT_UINTS(1, gpuinfo_isa_get_fbarrier_max_size(isa, out));
	print_names(isa, gpuinfo_isa_get_machine_model);
	print_names(isa, gpuinfo_isa_get_profile);
	print_names(isa, gpuinfo_isa_get_default_rounding_mode);
	print_names(isa, gpuinfo_isa_get_base_profile_rounding_mode);
}

static void print_getters(const char *term)
{
	const struct gpuinfo_gpu *gpu;
	struct gpuinfo_reply *reply;
	uint64_t unused;

	check(gpuinfo_client_query(client, (const char *[]){ term, NULL }, &reply));
	gpu = gpuinfo_reply_get_gpu(reply, 0);
	printf("%s\n%s\n%s\n%s\n%s\n%s\n%s\n", gpuinfo_gpu_get_name(gpu),
	       gpuinfo_gpu_get_target_id(gpu), gpuinfo_gpu_get_vendor(gpu),
	       gpuinfo_gpu_get_product_name(gpu), gpuinfo_gpu_get_uuid(gpu),
	       gpuinfo_gpu_get_pci_address(gpu), gpuinfo_gpu_get_render_node(gpu));
	PRINT_UINTS(1, gpuinfo_gpu_get_index(gpu, out));
	PRINT_UINTS(1, gpuinfo_gpu_get_partition(gpu, out));
	PRINT_UINTS(1, gpuinfo_gpu_get_numa_node(gpu, out));
	PRINT_UINTS(1, gpuinfo_gpu_get_compute_units(gpu, out));
	PRINT_UINTS(1, gpuinfo_gpu_get_wavefront_size(gpu, out));
	PRINT_UINTS(1, gpuinfo_gpu_get_vram_bytes(gpu, out));
	PRINT_UINTS(1, gpuinfo_reply_get_uint(reply, "gpus.0.xgmi_hive", out));
	for (size_t i = 0; i < gpuinfo_gpu_get_isa_count(gpu); i++)
		print_isa(gpuinfo_gpu_get_isa(gpu, i));
	check(!gpuinfo_gpu_is_usable(gpu));
	check(gpuinfo_gpu_get_uint(gpu, "name", &unused) != -EINVAL);
	check(gpuinfo_gpu_get_index(gpuinfo_reply_get_gpu(reply, 1), &unused) != -ENODATA);
	gpuinfo_reply_free(reply);
}

static void print_match(const char *targets, unsigned int flags)
{
	struct gpuinfo_reply *reply;

	check(gpuinfo_client_match(client, targets, NULL, flags, &reply));
	printf("%s %zu\n", gpuinfo_reply_get_text(reply, "verdict"),
	       gpuinfo_reply_get_gpu_count(reply));
	gpuinfo_reply_free(reply);
}

static void print_pick(void)
{
	struct gpuinfo_reply *reply;

	check(gpuinfo_client_pick(client, 2, NULL, (unsigned int[]){ 4 }, 1, 0, &reply));
	puts(gpuinfo_reply_get_text(reply, "rocr_visible_devices"));
	gpuinfo_reply_free(reply);
}

static void print_call(int timeout_ms)
{
	const char *result;
	int r;

	gpuinfo_client_set_timeout(client, timeout_ms);
	r = gpuinfo_client_call(client, "query", "{\n}", &result, NULL);
	printf("%d %s\n", r, r < 0 ? gpuinfo_client_get_error(client) : result);
}

int main(int argc, char **argv)
{
	if (argc < 2 || gpuinfo_client_open(NULL, &client) < 0)
		return 2;
	if (!strcmp(argv[1], "getters")) {
		print_getters(argv[2]);
	} else if (!strcmp(argv[1], "match")) {
		print_match(argv[2], 0);
		print_match(argv[2], GPUINFO_IGNORE_ENV);
	} else if (!strcmp(argv[1], "pick")) {
		print_pick();
	} else {
		print_call((int)strtol(argv[2], NULL, 10));
		print_call(GPUINFO_TIMEOUT_DEFAULT_MS);
	}
	gpuinfo_client_close(client);
	return 0;
}
