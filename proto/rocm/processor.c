#include "proto/rocm/processor.h"

#include "proto/util/text.h"

#include <stdio.h>

static const struct processor processors[] = {
	{ "gfx600", 0x20, WAVE64, NULL, "tahiti" },
	{ "gfx601", 0x21, WAVE64, NULL, "pitcairn,verde" },
	{ "gfx602", 0x3a, WAVE64, NULL, "hainan,oland" },
	{ "gfx700", 0x22, WAVE64 | INTEGRATED, NULL, "kaveri" },
	{ "gfx701", 0x23, WAVE64, NULL, "hawaii" },
	{ "gfx702", 0x24, WAVE64, NULL, NULL },
	{ "gfx703", 0x25, WAVE64 | INTEGRATED, NULL, "kabini,mullins" },
	{ "gfx704", 0x26, WAVE64, NULL, "bonaire" },
	{ "gfx705", 0x3b, WAVE64 | INTEGRATED, NULL, NULL },
	{ "gfx801", 0x28, HAS_XNACK | WAVE64 | INTEGRATED, NULL, "carrizo" },
	{ "gfx802", 0x29, WAVE64, NULL, "iceland,tonga" },
	{ "gfx803", 0x2a, WAVE64, NULL, "fiji,polaris10,polaris11" },
	{ "gfx805", 0x3c, WAVE64, NULL, "tongapro" },
	{ "gfx810", 0x2b, HAS_XNACK | WAVE64 | INTEGRATED, NULL, "stoney" },
	{ "gfx900", 0x2c, HAS_XNACK | WAVE64, "gfx9-generic", NULL },
	{ "gfx902", 0x2d, HAS_XNACK | WAVE64 | INTEGRATED, "gfx9-generic", NULL },
	{ "gfx904", 0x2e, HAS_XNACK | WAVE64, "gfx9-generic", NULL },
	{ "gfx906", 0x2f, HAS_XNACK | HAS_SRAMECC | WAVE64, "gfx9-generic", NULL },
	{ "gfx908", 0x30, HAS_XNACK | HAS_SRAMECC | WAVE64, NULL, NULL },
	{ "gfx909", 0x31, HAS_XNACK | WAVE64 | INTEGRATED, "gfx9-generic", NULL },
	{ "gfx90a", 0x3f, HAS_XNACK | XNACK_PER_PROCESS | HAS_SRAMECC | WAVE64, NULL, NULL },
	{ "gfx90c", 0x32, HAS_XNACK | WAVE64 | INTEGRATED, "gfx9-generic", NULL },
	{ "gfx940", 0x40, HAS_XNACK | XNACK_PER_PROCESS | HAS_SRAMECC | WAVE64, NULL, NULL },
	{ "gfx941", 0x4b, HAS_XNACK | XNACK_PER_PROCESS | HAS_SRAMECC | WAVE64, NULL, NULL },
	{ "gfx942", 0x4c, HAS_XNACK | XNACK_PER_PROCESS | HAS_SRAMECC | WAVE64, "gfx9-4-generic",
	  NULL },
	{ "gfx950", 0x4f, HAS_XNACK | XNACK_PER_PROCESS | HAS_SRAMECC | WAVE64, "gfx9-4-generic",
	  NULL },
	{ "gfx1010", 0x33, HAS_XNACK | WAVE32 | WAVE64, "gfx10-1-generic", NULL },
	{ "gfx1011", 0x34, HAS_XNACK | WAVE32 | WAVE64, "gfx10-1-generic", NULL },
	{ "gfx1012", 0x35, HAS_XNACK | WAVE32 | WAVE64, "gfx10-1-generic", NULL },
	{ "gfx1013", 0x42, HAS_XNACK | WAVE32 | WAVE64 | INTEGRATED, "gfx10-1-generic", NULL },
	{ "gfx1030", 0x36, WAVE32 | WAVE64, "gfx10-3-generic", NULL },
	{ "gfx1031", 0x37, WAVE32 | WAVE64, "gfx10-3-generic", NULL },
	{ "gfx1032", 0x38, WAVE32 | WAVE64, "gfx10-3-generic", NULL },
	{ "gfx1033", 0x39, WAVE32 | WAVE64 | INTEGRATED, "gfx10-3-generic", NULL },
	{ "gfx1034", 0x3e, WAVE32 | WAVE64, "gfx10-3-generic", NULL },
	{ "gfx1035", 0x3d, WAVE32 | WAVE64 | INTEGRATED, "gfx10-3-generic", NULL },
	{ "gfx1036", 0x45, WAVE32 | WAVE64 | INTEGRATED, "gfx10-3-generic", NULL },
	{ "gfx1100", 0x41, WAVE32 | WAVE64, "gfx11-generic", NULL },
	{ "gfx1101", 0x46, WAVE32 | WAVE64, "gfx11-generic", NULL },
	{ "gfx1102", 0x47, WAVE32 | WAVE64, "gfx11-generic", NULL },
	{ "gfx1103", 0x44, WAVE32 | WAVE64 | INTEGRATED, "gfx11-generic", NULL },
	{ "gfx1150", 0x43, WAVE32 | WAVE64 | INTEGRATED, "gfx11-generic", NULL },
	{ "gfx1151", 0x4a, WAVE32 | WAVE64 | INTEGRATED, "gfx11-generic", NULL },
	{ "gfx1152", 0x55, WAVE32 | WAVE64 | INTEGRATED, "gfx11-generic", NULL },
	{ "gfx1153", 0x58, WAVE32 | WAVE64 | INTEGRATED, "gfx11-generic", NULL },
	{ "gfx1154", 0x57, WAVE32 | WAVE64, "gfx11-generic", NULL },
	{ "gfx1170", 0x5d, WAVE32 | WAVE64, "gfx11-7-generic", NULL },
	{ "gfx1171", 0x5e, WAVE32 | WAVE64, "gfx11-7-generic", NULL },
	{ "gfx1172", 0x5c, WAVE32 | WAVE64, "gfx11-7-generic", NULL },
	{ "gfx1200", 0x48, WAVE32 | WAVE64, "gfx12-generic", NULL },
	{ "gfx1201", 0x4e, WAVE32 | WAVE64, "gfx12-generic", NULL },
	{ "gfx1250", 0x49, XNACK_ALWAYS | HAS_SRAMECC | WAVE32, "gfx12-5-generic", NULL },
	{ "gfx1250-strict", 0xeb, XNACK_ALWAYS | HAS_SRAMECC | WAVE32, NULL, NULL },
	{ "gfx1251", 0x5a, XNACK_ALWAYS | HAS_SRAMECC | WAVE32, "gfx12-5-generic", NULL },
	{ "gfx1310", 0x50, WAVE32 | WAVE64, "gfx13-generic", NULL },
	{ "gfx9-generic", 0x51, HAS_XNACK | WAVE64, NULL, NULL },
	{ "gfx9-4-generic", 0x5f, HAS_XNACK | HAS_SRAMECC | WAVE64, NULL, NULL },
	{ "gfx10-1-generic", 0x52, HAS_XNACK | WAVE32 | WAVE64, NULL, NULL },
	{ "gfx10-3-generic", 0x53, WAVE32 | WAVE64, NULL, NULL },
	{ "gfx11-generic", 0x54, WAVE32 | WAVE64, NULL, NULL },
	{ "gfx11-7-generic", 0x62, WAVE32 | WAVE64, NULL, NULL },
	{ "gfx12-generic", 0x59, WAVE32 | WAVE64, NULL, NULL },
	{ "gfx12-5-generic", 0x5b, XNACK_ALWAYS | HAS_SRAMECC | WAVE32, NULL, NULL },
	{ "gfx13-generic", 0x63, WAVE32 | WAVE64, NULL, NULL },
};

const struct processor *processor_by_name(const char *name)
{
	/* Nearly all names differ within "gfxNNN", which spares most calls to strcmp(). */
	if (strnlen(name, 6) < 6)
		return NULL;
	array_foreach(processor, processors)
		if (!memcmp(processor->name, name, 6) && !strcmp(processor->name, name))
			return processor;
	return NULL;
}

const struct processor *processor_by_alias(const char *alias)
{
	array_foreach(processor, processors)
		if (processor->aliases && text_has_word(processor->aliases, ",", alias))
			return processor;
	return NULL;
}

const struct processor *processor_by_mach(unsigned int mach)
{
	array_foreach(processor, processors)
		if (processor->mach == mach)
			return processor;
	return NULL;
}

const struct processor *processor_next(const struct processor *processor)
{
	if (!processor)
		return processors;
	return processor + 1 < processors + ARRAY_SIZE(processors) ? processor + 1 : NULL;
}

bool processor_has(const char *name, unsigned int traits)
{
	const struct processor *processor = processor_by_name(name);

	return processor && (processor->traits & traits);
}

bool processor_is_generic(const char *name)
{
	return strstr(name, "-generic") != NULL;
}

void gfx_version_to_name(struct gfx_version version, char name[PROCESSOR_NAME_MAX])
{
	snprintf(name, PROCESSOR_NAME_MAX, "gfx%u%x%x", version.major, version.minor,
		 version.stepping);
}

static unsigned int hex_digit(char c)
{
	return (unsigned int)(c <= '9' ? c - '0' : c - 'a' + 10);
}

bool gfx_version_from_name(const char *name, struct gfx_version *out)
{
	const char *digits = text_after(name, "gfx");
	size_t len = digits ? strspn(digits, "0123456789abcdef") : 0;

	if (len < 3 || len > 4 || digits[len] || strspn(digits, "0123456789") < len - 2)
		return false;
	out->major = hex_digit(digits[0]);
	if (len == 4)
		out->major = out->major * 10 + hex_digit(digits[1]);
	out->minor = hex_digit(digits[len - 2]);
	out->stepping = hex_digit(digits[len - 1]);
	return true;
}
