#include "proto/rocm/release.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define NEWEST_ON_RECORD ROCM(7, 2)

struct lifetime {
	unsigned int first, last; /* @last is 0 while they are still known */
	const char *processors;
};

/* From the ISA registry in each release of the HSA runtime. Each table ends with an empty row. */
static const struct lifetime hsa_lifetimes[] = {
	{ ROCM(4, 1), 0,
	  "gfx700 gfx701 gfx702 gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 gfx904 "
	  "gfx906 gfx908 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032" },
	{ ROCM(4, 2), 0, "gfx1033" },
	{ ROCM(4, 3), 0, "gfx909 gfx90a gfx90c" },
	{ ROCM(4, 5), 0, "gfx1034 gfx1035" },
	{ ROCM(5, 0), 0, "gfx1013" },
	{ ROCM(5, 3), 0, "gfx1036 gfx1100 gfx1102 gfx1103" },
	{ ROCM(5, 5), 0, "gfx1101" },
	{ ROCM(5, 7), ROCM(6, 3), "gfx940 gfx941" },
	{ ROCM(5, 7), 0, "gfx942" },
	{ ROCM(6, 1), 0, "gfx1150 gfx1151" },
	{ ROCM(6, 2), 0, "gfx1200 gfx1201" },
	{ ROCM(6, 3), 0, "gfx1152" },
	{ ROCM(6, 4), 0, "gfx950 gfx1153" },
	{ 0 },
};

/* HIP has a list of its own, which differs in these. */
static const struct lifetime hip_lifetimes[] = {
	{ ROCM(4, 1), ROCM(6, 4), "gfx700 gfx701 gfx702" },
	{ ROCM(6, 4), 0, "gfx1152" },
	{ ROCM(7, 0), 0, "gfx950" },
	{ 0 },
};

/* Gives the empty row for a processor that is not in @table. */
static const struct lifetime *find_lifetime(const struct lifetime *table, const char *processor)
{
	while (table->processors && !text_has_word(table->processors, " ", processor))
		table++;
	return table;
}

static bool covers(const struct lifetime *lifetime, unsigned int release)
{
	return release >= lifetime->first && (!lifetime->last || release <= lifetime->last);
}

enum support release_hsa_knows(unsigned int release, const char *processor)
{
	const struct lifetime *lifetime = find_lifetime(hsa_lifetimes, processor);

	if (!release || (!lifetime->processors && release > NEWEST_ON_RECORD))
		return SUPPORT_UNKNOWN;
	return support_if(lifetime->processors && covers(lifetime, release));
}

bool release_hip_lacks(unsigned int release, const char *processor)
{
	return release && !covers(find_lifetime(hip_lifetimes, processor), release);
}

/* The first builds that read kpack have the version numbers of 7.1 and 7.2 in their libraries. */
enum support release_reads_kpack(unsigned int release, bool exactly)
{
	if (release > NEWEST_ON_RECORD)
		return SUPPORT_YES;
	return exactly || (release && release < ROCM(7, 0)) ? SUPPORT_NO : SUPPORT_UNKNOWN;
}

static const struct lifetime *usable_lifetime(const char *processor)
{
	const struct lifetime *lifetime = find_lifetime(hip_lifetimes, processor);

	return lifetime->processors ? lifetime : find_lifetime(hsa_lifetimes, processor);
}

unsigned int runtime_first_release(const char *processor)
{
	return usable_lifetime(processor)->first;
}

unsigned int runtime_last_release(const char *processor)
{
	return usable_lifetime(processor)->last;
}

unsigned int release_of_hsa(unsigned int minor, unsigned int ext_minor, bool knows_gfx1152)
{
	/* Each release that changed one of the two numbers, from the newest. */
	static const struct {
		unsigned int minor, ext_minor, release;
	} versions[] = {
		{ 19, 0, ROCM(7, 2) }, { 18, 15, ROCM(7, 2) }, { 18, 0, ROCM(7, 0) },
		{ 15, 0, ROCM(6, 4) }, { 14, 0, ROCM(6, 2) },  { 13, 0, ROCM(6, 1) },
		{ 12, 0, ROCM(6, 0) }, { 11, 0, ROCM(5, 7) },  { 9, 0, ROCM(5, 6) },
		{ 8, 0, ROCM(5, 5) },  { 7, 0, ROCM(5, 3) },   { 0, 0, ROCM(5, 2) },
	};
	size_t row = 0;

	while (versions[row].minor > minor || versions[row].ext_minor > ext_minor)
		row++;
	if (versions[row].release == ROCM(6, 2) && knows_gfx1152)
		return ROCM(6, 3);
	return versions[row].release;
}

/* What may follow the minor number: a patch level, a build's hash or date, or a "+" tag. */
static bool is_version_tail(const char *tail)
{
	if (*tail == '.' && !isdigit((unsigned char)tail[1]))
		return false;
	if (*tail && strchr(".-+", *tail))
		while (isalnum((unsigned char)*tail) || (*tail && strchr(".-+_~", *tail)))
			tail++;
	return !tail[strspn(tail, "\"'/" TEXT_SPACE)];
}

int runtime_parse_release(const char *text, unsigned int *out, struct error *err)
{
	/* In a package's version or a path, the numbers before "rocm" are something else's. */
	const char *word = strcasestr(text, "rocm");
	const char *digits = word ? word + strlen("rocm") : text;
	unsigned long major, minor = 0;
	char *end;

	if (word && !strncasecmp(digits, "sdk", 3))
		digits += 3;
	digits += strspn(digits, word ? "-_/ " : "\"'" TEXT_SPACE);
	major = strtoul(digits, &end, 10);
	if (end[0] == '.' && isdigit((unsigned char)end[1]))
		minor = strtoul(end + 1, &end, 10);
	if (major > 99 || minor > 99 || ROCM(major, minor) < ROCM(4, 1) || !is_version_tail(end))
		return error_set(err, -EINVAL,
				 "'%.40s' is not a ROCm release from 4.1 on, such as 6.4", text);
	*out = ROCM(major, minor);
	return 0;
}
