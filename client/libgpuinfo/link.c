/* The link between two GPUs. The matrix has a character for each pair, which names its kind. */
#include "client/libgpuinfo/value.h"

#include <string.h>

const struct gpuinfo_link *gpuinfo_reply_get_link(const struct gpuinfo_reply *reply, size_t from,
						  size_t to)
{
	const char *row = gpuinfo_value_item_text(reply, "links.matrix", from);

	if (!row || to >= strlen(row))
		return NULL;
	return gpuinfo_value_search(reply, "links.kinds", "symbol", (char[]){ row[to], '\0' });
}

enum gpuinfo_link_type gpuinfo_link_get_type(const struct gpuinfo_link *link)
{
	if (gpuinfo_value_is(link, "type", "xgmi"))
		return GPUINFO_LINK_XGMI;
	if (gpuinfo_value_is(link, "type", "pcie"))
		return GPUINFO_LINK_PCIE;
	return link ? GPUINFO_LINK_OTHER : GPUINFO_LINK_NONE;
}

int gpuinfo_link_get_weight(const struct gpuinfo_link *link, uint64_t *out)
{
	return gpuinfo_value_uint(link, "weight", out);
}

int gpuinfo_link_get_bandwidth_mb_s(const struct gpuinfo_link *link, uint64_t *out)
{
	return gpuinfo_value_uint(link, "bandwidth_mb_s", out);
}
