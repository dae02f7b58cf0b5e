#include "proto/rocm/kinship.h"

#include "proto/rocm/processor.h"
#include "proto/util/text.h"

#define RDNA2 "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"
#define RDNA3 "gfx1100 gfx1101 gfx1102 gfx1103"
#define RDNA3_5 "gfx1150 gfx1151 gfx1152 gfx1153"
#define RDNA4 "gfx1200 gfx1201"

static const struct {
	const char *gpus, *code;
	enum kinship kinship;
} kin[] = {
	{ "gfx900 gfx902 gfx906 gfx909 gfx90c", "gfx900 gfx902 gfx909 gfx90c", KINSHIP_RELATIVE },
	{ "gfx1011 gfx1012 gfx1013", "gfx1010", KINSHIP_RELATIVE },
	{ RDNA2, RDNA2, KINSHIP_RELATIVE },
	{ RDNA3, RDNA3, KINSHIP_UNOFFICIAL },
	{ RDNA3_5, RDNA3 " " RDNA3_5, KINSHIP_UNOFFICIAL },
	{ RDNA4, RDNA4, KINSHIP_UNOFFICIAL },
};

static bool same_generation(const char *a, const char *b)
{
	const struct processor *x = processor_by_name(a), *y = processor_by_name(b);
	struct gfx_version v, w;

	if (x && y && x->generic && y->generic)
		return !strcmp(x->generic, y->generic);
	if (!gfx_version_from_name(a, &v) || !gfx_version_from_name(b, &w))
		return false;
	/* gfx908 and gfx90a share their first two numbers with Vega, but each stands alone. */
	return v.major == w.major && v.minor == w.minor && !(v.major == 9 && v.minor == 0);
}

enum kinship kinship_of(const char *code, const char *gpu)
{
	if (!strcmp(code, gpu))
		return KINSHIP_SAME;
	array_foreach(row, kin)
		if (strstr(row->gpus, gpu) && text_has_word(row->gpus, " ", gpu) &&
		    text_has_word(row->code, " ", code))
			return row->kinship;
	return same_generation(code, gpu) ? KINSHIP_DOUBTFUL : KINSHIP_FOREIGN;
}
