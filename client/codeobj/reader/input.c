#include "client/codeobj/reader/input.h"

#include "proto/util/alloc.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_memory(struct input *input, uint64_t offset, void *out, size_t len)
{
	memcpy(out, ((struct memory_input *)input)->bytes + offset, len);
	return 0;
}

void memory_input_init(struct memory_input *memory, const void *bytes, size_t len,
		       struct error *err)
{
	*memory = (struct memory_input){ { .read = read_memory, .size = len, .err = err }, bytes };
}

static int fail_with_errno(struct error *err)
{
	return error_set(err, -EIO, "%s", strerror(errno));
}

static int read_exactly(struct file_input *file, uint64_t offset, char *out, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = pread(file->fd, out + done, len - done, (off_t)(offset + done));

		if (n < 0)
			return fail_with_errno(file->input.err);
		if (n == 0)
			return error_set(file->input.err, -EIO,
					 "the file shrank while it was read; try again when "
					 "nothing is writing to it");
		done += (size_t)n;
	}
	return 0;
}

static int read_file(struct input *input, uint64_t offset, void *out, size_t len)
{
	struct file_input *file = (struct file_input *)input;

	if (len > sizeof(file->ahead))
		return read_exactly(file, offset, out, len);
	if (offset < file->ahead_offset || offset + len > file->ahead_offset + file->ahead_len) {
		size_t ahead_len = MIN(sizeof(file->ahead), input->size - offset);
		int r = read_exactly(file, offset, file->ahead, ahead_len);

		file->ahead_offset = offset;
		file->ahead_len = r < 0 ? 0 : ahead_len;
		if (r < 0)
			return r;
	}
	memcpy(out, file->ahead + (offset - file->ahead_offset), len);
	return 0;
}

int file_input_open(struct file_input *file, const char *path, struct error *err)
{
	struct stat st;

	/* Opening a device can have effects, and opening a FIFO would release its writer. */
	if (stat(path, &st) < 0)
		return fail_with_errno(err);
	if (S_ISDIR(st.st_mode))
		return error_set(err, -EISDIR, "is a directory; name the files in it");
	if (!S_ISREG(st.st_mode))
		return error_set(err, -ESPIPE, "is not a regular file; save its content in one");
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (file->fd < 0)
		return fail_with_errno(err);
	file->input = (struct input){ .read = read_file, .size = (uint64_t)st.st_size, .err = err };
	file->ahead_offset = file->ahead_len = 0;
	return 0;
}

struct input *input_copy(const struct input *input, struct error *err)
{
	size_t size =
		input->read == read_file ? sizeof(struct file_input) : sizeof(struct memory_input);
	struct input *copy = xmalloc(size);

	assert(input->read == read_file || input->read == read_memory);
	memcpy(copy, input, size);
	copy->err = err;
	return copy;
}

int input_count_read(struct input *input, uint64_t len)
{
	input->bytes_read += len;
	if (input->bytes_read / INPUT_PASSES_MAX > input->size + MIB / 4)
		return error_set(input->err, -EBADMSG,
				 "its parts overlap, so that it would be read over %d times",
				 INPUT_PASSES_MAX);
	return 0;
}

struct span span_after(struct span span, uint64_t skipped)
{
	skipped = MIN(skipped, span.size);
	return (struct span){ span.input, span.offset + skipped, span.size - skipped };
}

int span_slice(struct span span, uint64_t offset, uint64_t size, const char *what, struct span *out)
{
	if (offset > span.size || size > span.size - offset)
		return span_corrupt(span,
				    "%s runs past the end (%" PRIu64 " bytes at offset %" PRIu64
				    " of %" PRIu64 ")",
				    what, size, offset, span.size);
	if (out)
		*out = (struct span){ span.input, span.offset + offset, size };
	return 0;
}

int span_read(struct span span, uint64_t offset, void *out, size_t len, const char *what)
{
	int r = span_slice(span, offset, len, what, NULL);

	if (r == 0)
		r = input_count_read(span.input, len);
	if (r < 0 || !len)
		return r;
	return span.input->read(span.input, span.offset + offset, out, len);
}

int span_peek(struct span span, void *out, size_t len)
{
	memset(out, 0, len);
	return span_read(span, 0, out, MIN(len, span.size), "data");
}

int span_load(struct span span, uint64_t offset, uint64_t size, const char *what,
	      struct buffer *out)
{
	int r = span_slice(span, offset, size, what, NULL);

	if (r == 0 && out->len + size > INPUT_LOAD_MAX)
		return span_too_big(span, "%s is larger than the limit of %" PRIu64 " MiB", what,
				    INPUT_LOAD_MAX / MIB);
	/* Memory grows piece by piece, because compressed data may hold less than it declares. */
	for (uint64_t done = 0; r == 0 && done < size; done += MIB) {
		size_t len = MIN(MIB, size - done);

		r = span_read(span, offset + done, buffer_reserve(out, len), len, what);
		out->len += r < 0 ? 0 : len;
	}
	return r;
}

int span_skip_zeros(struct span *span)
{
	/* The first reads are short, since there may be no padding at all. */
	for (size_t len = 8; span->size; len = MIN(len * 8, 4096)) {
		char bytes[4096];
		size_t zeros = 0;
		int r = span_peek(*span, bytes, len);

		if (r < 0)
			return r;
		while (zeros < len && !bytes[zeros])
			zeros++;
		*span = span_after(*span, zeros);
		if (zeros < len)
			break;
	}
	return 0;
}
