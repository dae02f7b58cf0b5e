/* One file's bundles, read on several threads. */
#include "client/codeobj/reader/binary.h"
#include "proto/util/alloc.h"

#include <stdlib.h>

struct binary *binary_share(const struct binary *binary)
{
	struct binary *copy = xmalloc(sizeof(*copy));

	*copy = (struct binary){
		.objects = binary->objects,
		.bundles = binary->bundles,
		.object_count = binary->object_count,
		.bundle_count = binary->bundle_count,
		.input = input_copy(binary->input, &copy->err),
		.fd = -1,
	};
	return copy;
}

void binary_take_bundle(struct binary *copy, struct bundle *bundle)
{
	for (size_t i = bundle->first; i < bundle->first + bundle->count; i++) {
		struct packed_input *stream = object_stream(copy, &copy->objects[i]);

		if (stream && !copy->unpacker)
			copy->unpacker = unpacker_new();
		if (stream)
			packed_input_move(stream, copy->unpacker, copy->input);
		else
			copy->objects[i].span.input = copy->input;
	}
}

void binary_unshare(struct binary *copy)
{
	binary_stop_reading(copy);
	free(copy);
}
