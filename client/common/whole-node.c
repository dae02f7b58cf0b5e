#include "client/common/whole-node.h"

#include "proto/model/problem.h"
#include "proto/util/json.h"

#include <errno.h>

int whole_node_require_visible(const struct inventory *inventory, struct error *err)
{
	size_t hidden = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++)
		hidden += gpu_is_hidden(inventory->gpus[i].json);
	if (!hidden)
		return 0;
	return error_set(
		err, -ENODATA,
		"a container or job hides %zu of the node's %zu GPUs; ask from outside it, "
		"or run gpuinfod on the node",
		hidden, inventory->gpu_count);
}

int whole_node_require_driver(const struct inventory *inventory, struct error *err)
{
	const json_t *error = problems_find_error(inventory->problems);
	const char *message = json_get_text(error, "message");

	if (!error || inventory->gpu_count)
		return 0;
	return error_set(err, -ENODATA, "the GPUs are not known: %s",
			 message ? message : "see 'gpuinfo-cli health'");
}
