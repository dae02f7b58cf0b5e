#include "proto/rocm/target.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Room for a Tensile file name. */
#define SPELLING_MAX 256

/* Code before v4 has no "any": what it does not turn on is off. */
static void default_to_off(struct target *target)
{
	if (!target->xnack && processor_has(target->processor, HAS_XNACK))
		target->xnack = FEATURE_OFF;
	if (!target->sramecc && processor_has(target->processor, HAS_SRAMECC))
		target->sramecc = FEATURE_OFF;
}

void target_from_v2(struct gfx_version version, struct target *out)
{
	bool xnack = false;

	if (version.major == 9 && version.minor == 0 && version.stepping < 8) {
		xnack = version.stepping & 1;
		version.stepping &= ~1U;
	} else if (version.major == 8) {
		xnack = version.minor == 1 || version.stepping == 1;
		if (version.minor == 0 && version.stepping == 0)
			version.stepping = 2;
		if (version.minor == 0 && version.stepping == 4)
			version.stepping = 3;
	}
	*out = (struct target){ .xnack = xnack ? FEATURE_ON : FEATURE_UNSTATED };
	gfx_version_to_name(version, out->processor);
	default_to_off(out);
}

/* "9:0:0", from AMD:AMDGPU:9:0:0. */
static int parse_v2_note(char *text, struct target *target, struct error *err)
{
	uint64_t part[3];

	array_foreach(number, part) {
		const char *digits = strsep(&text, ":");

		if (!digits || !text_to_u64(digits, 10, number) || *number > 15)
			return error_set(err, -EINVAL, "expected AMD:AMDGPU:MAJOR:MINOR:STEPPING");
	}
	if (text)
		return error_set(err, -EINVAL, "unexpected ':%s'", text);
	target_from_v2((struct gfx_version){ part[0], part[1], part[2] }, target);
	return 0;
}

static char *skip(char *text, const char *prefix)
{
	return text_after(text, prefix) ? text + strlen(prefix) : text;
}

/*
 * Skips KIND-ARCH-VENDOR-OS-ENVIRONMENT-. Processors and features hold hyphens too,
 * so fields are counted from the left.
 */
static char *skip_triple(char *text, struct target *target)
{
	static const char *const kinds[] = { "hipv4-", "hip-", "hcc-", "openmp-" };
	const char *os = NULL;

	array_foreach(kind, kinds)
		text = skip(text, *kind);
	if (!text_after(text, "amdgcn-") && !text_after(text, "amdgpu") &&
	    !text_after(text, "spirv64-"))
		return text;
	for (int field = 0; field < 3; field++)
		os = strsep(&text, "-");
	if (!text)
		return NULL;
	if (strcmp(os, "amdhsa") != 0)
		target->abi = ABI_GRAPHICS;
	return *text == '-' ? text + 1 : skip(text, "unknown-");
}

/* Tensile names its files NAME_gfx90a.dat and NAME-gfx90a-xnack-.hsaco, and kpack likewise. */
static char *skip_file_name(char *text)
{
	static const char *const suffixes[] = {
		".hsaco", ".co", ".dat", ".dat.zlib", ".yaml", ".kpack",
	};
	char *end = text + strlen(text), *processor;

	array_foreach(suffix, suffixes) {
		if ((size_t)(end - text) < strlen(*suffix) ||
		    strcmp(end - strlen(*suffix), *suffix) != 0)
			continue;
		*(end - strlen(*suffix)) = '\0';
		processor = strstr(basename(text), "gfx");
		return processor ? processor : text;
	}
	return text;
}

static size_t processor_length(const char *text)
{
	size_t len = strcspn(text, ":+");

	for (const char *s = text; (s = strchr(s, '-')) && s < text + len; s++)
		if (text_after(s, "-xnack") || text_after(s, "-sram"))
			return (size_t)(s - text);
	return len;
}

/* Takes names that are newer than our table, if they have the form of one. */
static bool is_processor_name(const char *name)
{
	const char *rest = text_after(name, "gfx");
	struct gfx_version version;
	size_t len;

	if (gfx_version_from_name(name, &version) || processor_by_name(name))
		return true;
	len = rest ? strspn(rest, "0123456789-") : 0;
	return (len > 1 && isdigit((unsigned char)*rest) && rest[len - 1] == '-' &&
		(!strcmp(rest + len, "generic") || !strcmp(rest + len, "strict"))) ||
	       !strcmp(name, TARGET_SPIRV);
}

static int set_processor(const char *text, size_t len, struct target *target, struct error *err)
{
	static const char *const v2_names[] = { "gfx800", "gfx804", "gfx901",
						"gfx903", "gfx905", "gfx907" };
	char *name = target->processor;
	const struct processor *alias;
	struct gfx_version version;

	memcpy(name, text, len < PROCESSOR_NAME_MAX ? len : 0);
	array_foreach(v2_name, v2_names) {
		if (!strcmp(name, *v2_name) && gfx_version_from_name(name, &version)) {
			target_from_v2(version, target);
			return 0;
		}
	}
	if (is_processor_name(name))
		return 0;
	alias = processor_by_alias(name);
	if (!alias)
		return error_set(err, -EINVAL,
				 "expected a processor, such as gfx90a or gfx11-generic");
	snprintf(name, PROCESSOR_NAME_MAX, "%s", alias->name);
	return 0;
}

/* Reads ":xnack+", Tensile's "-xnack+" or the old "+xnack", and moves past it. */
static int parse_feature(char **cursor, struct target *target, struct error *err)
{
	bool old_style = **cursor == '+';
	char *name = *cursor + 1, *end = skip(name, "xnack");
	bool xnack = end != name;
	enum feature *feature = xnack ? &target->xnack : &target->sramecc;
	const char *label = xnack ? "xnack" : "sramecc";
	const struct processor *known = processor_by_name(target->processor);

	if (!xnack)
		end = skip(name, text_after(name, "sram-") ? "sram-ecc" : "sramecc");
	if (end == name || !strchr(":+-", **cursor))
		return error_set(err, -EINVAL, "the only features are sramecc and xnack");
	if (!old_style && *end != '+' && *end != '-')
		return error_set(err, -EINVAL, "%s needs + or - after it", label);
	if (*feature)
		return error_set(err, -EINVAL, "%s is given twice", label);
	if (known && !(known->traits & (xnack ? HAS_XNACK | XNACK_ALWAYS : HAS_SRAMECC)))
		return error_set(err, -EINVAL, "%s has no %s setting", known->name, label);
	*feature = old_style || *end == '+' ? FEATURE_ON : FEATURE_OFF;
	*cursor = old_style ? end : end + 1;
	return 0;
}

static int parse_lowered(char *text, struct target *target, struct error *err)
{
	bool old_style;
	size_t len;
	int r;

	if (text_after(text, "amd:amdgpu:"))
		return parse_v2_note(skip(text, "amd:amdgpu:"), target, err);
	if (text_after(text, "host-")) {
		*target = (struct target){ .processor = "host", .abi = ABI_HOST };
		return 0;
	}
	text = skip_triple(skip_file_name(skip(text, "--offload-arch=")), target);
	if (!text)
		return error_set(err, -EINVAL, "it names no processor");
	len = processor_length(text);
	r = set_processor(text, len, target, err);
	text += len;
	old_style = *text == '+';
	while (r == 0 && *text)
		r = parse_feature(&text, target, err);
	if (old_style)
		default_to_off(target);
	return r;
}

int target_parse(const char *text, size_t len, struct target *out, struct error *err)
{
	struct target target = { 0 };
	char lowered[SPELLING_MAX];

	if (len >= sizeof(lowered) || memchr(text, '\0', len))
		return error_set(err, -EINVAL, "'%.*s...' is not a target ID",
				 len < 40 ? (int)len : 40, text);
	for (size_t i = 0; i < len; i++)
		lowered[i] = (char)tolower((unsigned char)text[i]);
	lowered[len] = '\0';
	if (parse_lowered(lowered, &target, err) < 0)
		return error_set(err, -EINVAL, "'%.*s' is not a target ID: %s", (int)len, text,
				 err->message);
	*out = target;
	return 0;
}

char *target_format(const struct target *target, char id[TARGET_ID_MAX])
{
	static const char *const sramecc[] = { "", ":sramecc-", ":sramecc+" };
	static const char *const xnack[] = { "", ":xnack-", ":xnack+" };

	stpcpy(stpcpy(stpcpy(id, target->processor), sramecc[target->sramecc]),
	       xnack[target->xnack]);
	return id;
}

bool target_equal(const struct target *a, const struct target *b)
{
	return a->sramecc == b->sramecc && a->xnack == b->xnack && a->abi == b->abi &&
	       !strcmp(a->processor, b->processor);
}

const struct target *target_find(const struct target *targets, size_t count, const char *processor)
{
	for (size_t i = 0; processor && i < count; i++)
		if (!strcmp(targets[i].processor, processor))
			return &targets[i];
	return NULL;
}
