#include "client/common/whole-node.h"

#include <errno.h>

int whole_node_require(const struct inventory *inventory, struct error *err)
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
