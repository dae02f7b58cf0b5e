#include "client/codeobj/reader/packed.h"

#include "proto/util/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct unpacker {
	const struct packed_input *current;
	ZSTD_DCtx *zstd;
	z_stream zlib;
	bool ended;
	uint64_t in_offset, out_offset; /* where the two chunks start in their streams */
	ZSTD_inBuffer in;
	ZSTD_outBuffer out;
	unsigned char in_chunk[32768], out_chunk[ZSTD_BLOCKSIZE_MAX];
};

struct unpacker *unpacker_new(void)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->zstd = ZSTD_createDCtx();
	if (!unpacker->zstd || inflateInit(&unpacker->zlib) != Z_OK)
		abort();
	ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, PACKED_WINDOW_LOG_MAX);
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	ZSTD_freeDCtx(unpacker->zstd);
	inflateEnd(&unpacker->zlib);
	free(unpacker);
}

static void restart(struct unpacker *unpacker, const struct packed_input *packed)
{
	ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
	inflateReset(&unpacker->zlib);
	unpacker->current = packed;
	unpacker->ended = false;
	unpacker->in_offset = unpacker->out_offset = 0;
	unpacker->in = (ZSTD_inBuffer){ unpacker->in_chunk, 0, 0 };
	unpacker->out = (ZSTD_outBuffer){ unpacker->out_chunk, sizeof(unpacker->out_chunk), 0 };
}

static int step_zstd(struct unpacker *unpacker, struct span source)
{
	size_t r = ZSTD_decompressStream(unpacker->zstd, &unpacker->out, &unpacker->in);

	if (ZSTD_getErrorCode(r) == ZSTD_error_frameParameter_windowTooLarge)
		return span_too_big(source, "a zstd window is larger than the limit of %d MiB",
				    1 << (PACKED_WINDOW_LOG_MAX - 20));
	if (ZSTD_isError(r))
		return span_corrupt(source, "cannot decompress (zstd: %s)", ZSTD_getErrorName(r));
	unpacker->ended = r == 0;
	return 0;
}

static int step_zlib(struct unpacker *unpacker, struct span source)
{
	z_stream *z = &unpacker->zlib;
	int r;

	z->next_in = unpacker->in_chunk + unpacker->in.pos;
	z->avail_in = (uInt)(unpacker->in.size - unpacker->in.pos);
	z->next_out = unpacker->out_chunk;
	z->avail_out = sizeof(unpacker->out_chunk);
	r = inflate(z, Z_NO_FLUSH);
	if (r != Z_OK && r != Z_STREAM_END && r != Z_BUF_ERROR)
		return span_corrupt(source, "cannot decompress (zlib: %s)",
				    z->msg ? z->msg : zError(r));
	unpacker->in.pos = unpacker->in.size - z->avail_in;
	unpacker->out.pos = sizeof(unpacker->out_chunk) - z->avail_out;
	unpacker->ended = r == Z_STREAM_END;
	return 0;
}

static int refill(struct unpacker *unpacker, struct span source)
{
	if (unpacker->in.pos < unpacker->in.size)
		return 0;
	unpacker->in_offset += unpacker->in.size;
	unpacker->in.size = MIN(sizeof(unpacker->in_chunk), source.size - unpacker->in_offset);
	unpacker->in.pos = 0;
	return span_read(source, unpacker->in_offset, unpacker->in_chunk, unpacker->in.size,
			 "compressed data");
}

/* Replaces the unpacked chunk with the next, which may be empty. */
static int advance(struct packed_input *packed)
{
	struct unpacker *unpacker = packed->unpacker;
	uint64_t unpacked;
	int r = refill(unpacker, packed->source);

	unpacker->out_offset += unpacker->out.pos;
	unpacker->out.pos = 0;
	if (r == 0)
		r = (packed->packing == PACKING_ZSTD ? step_zstd : step_zlib)(unpacker,
									      packed->source);
	if (r < 0)
		return r;
	unpacked = unpacker->out_offset + unpacker->out.pos;
	if (unpacked > packed->input.size || (unpacker->ended && unpacked < packed->input.size))
		return span_corrupt(
			packed->source,
			"compressed data holds %s than the %" PRIu64 " bytes that it declares",
			unpacked > packed->input.size ? "more" : "less", packed->input.size);
	if (!unpacker->ended && !unpacker->in.size && !unpacker->out.pos)
		return span_corrupt(packed->source, "compressed data ends too soon");
	return input_count_read(&packed->input, unpacker->out.pos);
}

static int advance_or_forget(struct packed_input *packed)
{
	int r = advance(packed);

	if (r < 0)
		packed->unpacker->current = NULL;
	return r;
}

static int read_packed(struct input *input, uint64_t offset, void *out, size_t len)
{
	struct packed_input *packed = (struct packed_input *)input;
	struct unpacker *unpacker = packed->unpacker;
	int r = 0;

	if (unpacker->current != packed || offset < unpacker->out_offset)
		restart(unpacker, packed);
	for (size_t done = 0; r == 0 && done < len;) {
		uint64_t start = offset + done - unpacker->out_offset;

		if (start < unpacker->out.pos) {
			size_t n = MIN(len - done, unpacker->out.pos - start);

			memcpy((char *)out + done, unpacker->out_chunk + start, n);
			done += n;
		} else {
			r = advance_or_forget(packed);
		}
	}
	return r;
}

struct packed_input *packed_input_new(struct unpacker *unpacker, struct span source,
				      enum packing packing, uint64_t unpacked_size)
{
	struct packed_input *packed = xmalloc(sizeof(*packed));

	*packed = (struct packed_input){
		.input = { .read = read_packed, .size = unpacked_size, .err = source.input->err },
		.unpacker = unpacker,
		.source = source,
		.packing = packing,
	};
	return packed;
}

void packed_input_move(struct packed_input *packed, struct unpacker *unpacker, struct input *input)
{
	/* Its last stream may have been freed, and this one may have got the same address. */
	unpacker->current = NULL;
	packed->unpacker = unpacker;
	packed->source.input = input;
	packed->input.err = input->err;
}

int packed_input_verify(struct packed_input *packed)
{
	struct unpacker *unpacker = packed->unpacker;

	if (packed->verified)
		return 0;
	if (unpacker->current != packed)
		restart(unpacker, packed);
	while (!unpacker->ended) {
		int r = advance_or_forget(packed);

		if (r < 0)
			return r;
	}
	packed->source.size = unpacker->in_offset + unpacker->in.pos;
	packed->verified = true;
	return 0;
}
