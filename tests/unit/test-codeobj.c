/* Properties of the reader, over the fixtures. */
#include "client/codeobj/reader/msgpack.h"
#include "tests/fuzz/codeobj-read.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define SEED 1

static const char *const fixtures[] = {
	"ccob3-spirv.hipfb", "embedded.so", "mixed.so",	    "no-metadata.hsaco", "offloading.o",
	"pal-msgpack.elf",   "rdc.o",	    "two-notes.co", "v2-gfx900.hsaco",
};

static struct buffer load(const char *name)
{
	const char *source = getenv("srcdir");
	struct buffer content = { 0 };
	struct file_input file;
	struct error err;
	char path[4096];

	snprintf(path, sizeof(path), "%s/tests/codeobj/fixtures/%s", source ? source : ".", name);
	ck_assert_int_eq(file_input_open(&file, path, &err), 0);
	ck_assert_int_eq(span_load(span_of(&file.input), 0, file.input.size, name, &content), 0);
	close(file.fd);
	return content;
}

START_TEST(a_file_cut_anywhere_is_refused)
{
	struct buffer file = load(fixtures[_i]);
	size_t accepted = 0;

	ck_assert_int_eq(read_everything(file.data, file.len), 0);
	for (size_t len = 0; len < file.len; len++)
		accepted += read_everything(file.data, len) == 0;
	ck_assert_uint_eq(accepted, 0);
	buffer_free(&file);
}
END_TEST

/* read_everything() aborts on a broken promise, such as JSON that does not parse. */
START_TEST(damage_gives_an_answer_or_an_error)
{
	struct buffer file = load(fixtures[_i]);
	unsigned int seed = SEED, refused = 0;

	for (int round = 0; round < 1000; round++) {
		char *victim = file.data + (size_t)rand_r(&seed) % file.len, saved = *victim;

		*victim = (char)rand_r(&seed);
		refused += read_everything(file.data, file.len) < 0;
		*victim = saved;
	}
	ck_assert_uint_gt(refused, 0);
	buffer_free(&file);
}
END_TEST

static size_t pack(enum packing packing, const char *plain, size_t len, char *out, size_t room)
{
	uLongf packed_len = room;

	if (packing == PACKING_ZSTD)
		return ZSTD_compress(out, room, plain, len, 1);
	ck_assert_int_eq(compress2((Bytef *)out, &packed_len, (const Bytef *)plain, len, 1), Z_OK);
	return packed_len;
}

START_TEST(compressed_bytes_read_the_same_in_any_order)
{
	static char plain[600000], packed_bytes[sizeof(plain)], got[sizeof(plain)];
	struct unpacker *unpacker = unpacker_new();
	struct packed_input *packed;
	struct memory_input source;
	unsigned int seed = SEED;
	struct error err;
	size_t packed_len;

	array_foreach(byte, plain)
		*byte = (char)(rand_r(&seed) % 16);
	packed_len = pack(_i, plain, sizeof(plain), packed_bytes, sizeof(packed_bytes));
	memory_input_init(&source, packed_bytes, sizeof(packed_bytes), &err);
	packed = packed_input_new(unpacker, span_of(&source.input), _i, sizeof(plain));
	for (int round = 0; round < 20; round++) {
		size_t offset = (size_t)rand_r(&seed) % sizeof(plain);
		size_t len = (size_t)rand_r(&seed) % (sizeof(plain) - offset) >> round % 12;

		ck_assert_int_eq(span_read(span_of(&packed->input), offset, got, len, "test"), 0);
		ck_assert_int_eq(memcmp(got, plain + offset, len), 0);
	}
	ck_assert_int_eq(packed_input_verify(packed), 0);
	ck_assert_uint_eq(packed->source.size, packed_len);
	free(packed);
	unpacker_free(unpacker);
}
END_TEST

START_TEST(short_tokens_read_as_the_library_reads_them)
{
	for (int tag = 0; tag < 256; tag++) {
		const char bytes[64] = { (char)tag };
		struct msgpack fast = msgpack_of(bytes, sizeof(bytes)), slow = fast;
		struct token ours = { 0 }, theirs = { 0 };

		ck_assert_int_eq(msgpack_next(&fast, &ours), msgpack_next_any(&slow, &theirs));
		ck_assert_ptr_eq(fast.at, slow.at);
		ck_assert(ours.type == theirs.type && ours.number == theirs.number &&
			  ours.bytes == theirs.bytes);
	}
}
END_TEST

START_TEST(an_embedded_code_object_is_found_at_any_offset)
{
	struct buffer file = load("embedded.so"), code = load("v5-gfx1030.hsaco");
	Elf64_Ehdr header;

	/* Without a section table, the whole file is searched. */
	memcpy(&header, file.data, sizeof(header));
	header.e_shoff = header.e_phnum = 0;
	for (size_t gap = 0; gap < 2000; gap++) {
		struct binary binary;

		file.len = 0;
		buffer_add(&file, &header, sizeof(header));
		buffer_pad(&file, gap);
		buffer_add(&file, code.data, code.len);
		ck_assert_int_eq(binary_open_bytes(&binary, file.data, file.len), 0);
		ck_assert_uint_eq(binary.object_count, 1);
		ck_assert_uint_eq(binary.objects[0].span.offset, sizeof(header) + gap);
		binary_close(&binary);
	}
	buffer_free(&file);
	buffer_free(&code);
}
END_TEST

START_TEST(a_table_past_the_limit_is_not_read)
{
	struct error err;
	struct input huge = { .size = UINT64_MAX, .err = &err };
	struct buffer out = { 0 };

	ck_assert_int_eq(span_load(span_of(&huge), 0, INPUT_LOAD_MAX + 1, "it", &out), -EFBIG);
	ck_assert_str_eq(err.message, "it is larger than the limit of 256 MiB");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("codeobj");
	TCase *tests = tcase_create("reader");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, a_file_cut_anywhere_is_refused, 0, ARRAY_SIZE(fixtures));
	tcase_add_loop_test(tests, damage_gives_an_answer_or_an_error, 0, ARRAY_SIZE(fixtures));
	tcase_add_loop_test(tests, compressed_bytes_read_the_same_in_any_order, PACKING_ZLIB,
			    PACKING_ZSTD + 1);
	tcase_add_test(tests, short_tokens_read_as_the_library_reads_them);
	tcase_add_test(tests, an_embedded_code_object_is_found_at_any_offset);
	tcase_add_test(tests, a_table_past_the_limit_is_not_read);
	suite_add_tcase(suite, tests);
	return suite;
}
