/* One file's bundles, read on several threads. */
#include "client/codeobj/reader/binary.h"
#include "proto/util/alloc.h"

#include <pthread.h>
#include <stdlib.h>

/*
 * A decoder holds up to 128 MiB, and getting that from the kernel costs as much as filling it. So
 * decoders go from file to file, and there are never more of them than threads.
 */
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer idle_unpackers;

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

static struct unpacker *take_unpacker(void)
{
	struct unpacker *idle = NULL;

	pthread_mutex_lock(&idle_lock);
	if (idle_unpackers.len) {
		idle_unpackers.len -= sizeof(struct unpacker *);
		idle = *(struct unpacker **)(idle_unpackers.data + idle_unpackers.len);
	}
	pthread_mutex_unlock(&idle_lock);
	return idle ? idle : unpacker_new();
}

void binary_take_bundle(struct binary *copy, const struct bundle *bundle)
{
	for (size_t i = bundle->first; i < bundle->first + bundle->count; i++) {
		struct packed_input *stream = object_stream(copy, &copy->objects[i]);

		if (stream && !copy->unpacker)
			copy->unpacker = take_unpacker();
		if (stream)
			packed_input_move(stream, copy->unpacker, copy->input);
		else
			copy->objects[i].span.input = copy->input;
	}
}

void binary_release_bundle(struct binary *copy)
{
	if (!copy->unpacker)
		return;
	pthread_mutex_lock(&idle_lock);
	buffer_add(&idle_unpackers, &copy->unpacker, sizeof(struct unpacker *));
	pthread_mutex_unlock(&idle_lock);
	copy->unpacker = NULL;
}

void binary_unshare(struct binary *copy)
{
	binary_stop_reading(copy);
	free(copy);
}
