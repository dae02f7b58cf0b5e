/* tests/boot/run builds this against the last release's library, to run it after an upgrade. */
#include <gpuinfo.h>
#include <stdio.h>

int main(void)
{
	struct gpuinfo_client *client;
	struct gpuinfo_reply *reply;
	int r = gpuinfo_client_open(NULL, &client);

	if (r < 0)
		return 1;
	r = gpuinfo_client_query(client, NULL, &reply);
	gpuinfo_client_close(client);
	if (r < 0)
		return 1;
	for (size_t i = 0; i < gpuinfo_reply_get_gpu_count(reply); i++)
		puts(gpuinfo_gpu_get_name(gpuinfo_reply_get_gpu(reply, i)));
	gpuinfo_reply_free(reply);
	return 0;
}
