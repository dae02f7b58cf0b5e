#include "client/common/follow.h"

#include "proto/util/log.h"

#include <errno.h>
#include <poll.h>

#define RETRY_MS 500

int follow_changes(struct cli *cli, answer_fn *fn, void *data)
{
	struct gpuinfo_client *client;
	struct answer answer = { 0 };
	struct error err;
	int code = EXIT_YES, r = source_connect(cli, &client, &err);
	bool lost = false;

	if (r < 0)
		return cli_fail(r, &err);
	r = gpuinfo_client_subscribe(client);
	while (code == EXIT_YES) {
		if (r == 0)
			r = source_receive(client, &answer.result, &err);
		if (r == 0) {
			lost = false;
			code = fn(cli, &answer, data);
			json_decref(answer.result);
			cli_flush(cli);
		} else if (r == -EAGAIN) {
			poll(&(struct pollfd){ gpuinfo_client_get_fd(client), POLLIN, 0 }, 1, -1);
			r = 0;
		} else {
			if (!lost)
				log_warning("%s; waiting for it", gpuinfo_client_get_error(client));
			lost = true;
			poll(NULL, 0, RETRY_MS);
			r = gpuinfo_client_subscribe(client);
		}
	}
	gpuinfo_client_close(client);
	return code;
}
