#include "client/codeobj/program/members.h"

#include "client/codeobj/program/file-type.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#define BLOCK_BYTES 65536

struct member_reader {
	struct archive *archive;
	struct tree *tree;
	struct tree_entry *top;
	const struct member_visitor *visitor;
	struct error *err;
	uint64_t limit, unpacked;
};

static int fail(const struct member_reader *reader)
{
	const char *cause = archive_error_string(reader->archive);

	return error_set(reader->err, -EBADMSG, "cannot be read as a zip or tar archive: %s",
			 cause ? cause : "it ends too soon");
}

/* Passing over a member of a tarball takes as long as unpacking it, so every member counts. */
static int charge(struct member_reader *reader, uint64_t bytes)
{
	uint64_t position = (uint64_t)archive_filter_bytes(reader->archive, 0);

	reader->unpacked = MAX(reader->unpacked, position) + MIN(bytes, reader->limit);
	if (reader->unpacked < reader->limit)
		return 0;
	return error_set(reader->err, -EFBIG,
			 "unpacks to more than the limit of %" PRIu64 " MiB plus %d times its size",
			 ARCHIVE_FLOOR / MIB, ARCHIVE_RATIO_MAX);
}

/* Reads on until @content has @len bytes or the member ends. */
static int read_up_to(struct member_reader *reader, struct buffer *content, uint64_t len)
{
	while (content->len < len) {
		size_t most = MIN(len - content->len, MIB);
		la_ssize_t n =
			archive_read_data(reader->archive, buffer_reserve(content, most), most);

		if (n <= 0)
			return n < 0 ? fail(reader) : 0;
		content->len += (size_t)n;
	}
	return 0;
}

static int read_rest(struct member_reader *reader, struct tree_entry *entry, struct buffer *content,
		     uint64_t size)
{
	struct memory_input memory;
	int r;

	if (size > MEMBER_BYTES_MAX)
		return error_set(reader->err, -EFBIG,
				 "its member %.200s passes the limit of %" PRIu64 " MiB; unpack it",
				 entry->name, MEMBER_BYTES_MAX / MIB);
	/* Asking for one more byte makes libarchive reach the end, and test the checksum. */
	r = read_up_to(reader, content, size + 1);
	if (r < 0)
		return r;
	if (content->len != size)
		return error_set(reader->err, -EBADMSG,
				 "its member %.200s does not have the size that it declares",
				 entry->name);
	memory_input_init(&memory, buffer_text(content), content->len, NULL);
	reader->visitor->read(entry, &memory.input, reader->visitor->data);
	return 0;
}

static int read_content(struct member_reader *reader, struct tree_entry *entry, uint64_t size)
{
	char head[FILE_HEAD_BYTES] = { 0 };
	struct buffer content = { 0 };
	int r = read_up_to(reader, &content, sizeof(head));

	memcpy(head, buffer_text(&content), content.len);
	if (r == 0 && reader->visitor->wants(entry, head, reader->visitor->data))
		r = read_rest(reader, entry, &content, size);
	buffer_free(&content);
	return r;
}

static enum entry_type type_of(struct archive_entry *member)
{
	if (archive_entry_hardlink(member) || archive_entry_filetype(member) == AE_IFREG)
		return ENTRY_FILE;
	if (archive_entry_filetype(member) == AE_IFLNK && archive_entry_symlink(member))
		return ENTRY_LINK;
	return archive_entry_filetype(member) == AE_IFDIR ? ENTRY_FOLDER : ENTRY_MISSING;
}

/* A hard link is one more name for an earlier member. */
static void link_member(struct member_reader *reader, struct tree_entry *entry,
			const char *earlier_path)
{
	const struct tree_entry *earlier =
		tree_find(reader->tree, reader->top, reader->top, earlier_path);

	entry->file = earlier ? earlier->file : NULL;
	if (!entry->file)
		entry->type = ENTRY_MISSING;
}

static int read_member(struct member_reader *reader, struct archive_entry *member)
{
	const char *path = archive_entry_pathname(member), *link = archive_entry_symlink(member);
	uint64_t size = (uint64_t)archive_entry_size(member);
	struct tree_entry *entry;
	int r = charge(reader, size);

	if (r < 0)
		return r;
	if (!path || strlen(path) >= PATH_MAX || (link && strlen(link) >= PATH_MAX))
		return error_set(reader->err, -EBADMSG,
				 "a member's name is unreadable or too long");
	entry = tree_add_member(reader->tree, reader->top, path, type_of(member), link);
	if (tree_is_full(reader->tree))
		return error_set(reader->err, -EFBIG, TREE_FULL_MESSAGE);
	if (!entry)
		return error_set(reader->err, -EBADMSG,
				 "its member %.200s would be unpacked outside of it", path);
	if (entry->type != ENTRY_FILE)
		return 0;
	if (!archive_entry_hardlink(member))
		return read_content(reader, entry, size);
	link_member(reader, entry, archive_entry_hardlink(member));
	return 0;
}

static int read_members(struct member_reader *reader, int fd)
{
	struct archive_entry *member;
	int status = archive_read_open_fd(reader->archive, fd, BLOCK_BYTES), r = 0;

	while (r == 0 && status >= ARCHIVE_WARN) {
		status = archive_read_next_header(reader->archive, &member);
		if (status == ARCHIVE_EOF)
			return 0;
		/* ARCHIVE_RETRY means that a damaged header was passed over. */
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			break;
		r = read_member(reader, member);
	}
	return r < 0 ? r : fail(reader);
}

int members_read(int fd, struct tree *tree, struct tree_entry *archive,
		 const struct member_visitor *visitor, struct error *err)
{
	struct member_reader reader = { archive_read_new(), tree, archive, visitor, err,
					ARCHIVE_FLOOR,	    0 };
	/* libarchive gives names in the locale's encoding, and none where that cannot hold them. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	struct stat st;
	int r;

	if (!reader.archive)
		abort();
	if (fstat(fd, &st) == 0)
		reader.limit += MIN((uint64_t)st.st_size, MIB * MIB) * ARCHIVE_RATIO_MAX;
	/* Only these, since libarchive runs other programs for some of the rest. */
	archive_read_support_filter_gzip(reader.archive);
	archive_read_support_filter_bzip2(reader.archive);
	archive_read_support_filter_xz(reader.archive);
	archive_read_support_filter_zstd(reader.archive);
	archive_read_support_format_tar(reader.archive);
	archive_read_support_format_zip_seekable(reader.archive);
	tree_begin_archive(archive);
	r = read_members(&reader, fd);
	archive_read_free(reader.archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return r;
}
