/* PAL's old metadata note: pairs of a register or pseudo-register and its value. */
#include "client/codeobj/reader/metadata.h"
#include "proto/util/json.h"

#include <inttypes.h>

static const struct {
	const char *name;
	uint32_t program_resources;
} stages[] = {
	{ "LS", 0x2d4a }, { "HS", 0x2d0a }, { "ES", 0x2cca }, { "GS", 0x2c8a },
	{ "VS", 0x2c4a }, { "PS", 0x2c0a }, { "CS", 0x2e12 },
};

struct pal_key {
	uint32_t key;
	const char *name;
};

/* These are the first stage's. The other stages' follow. */
static const struct pal_key stage_keys[] = {
	{ 0x10000021, "NUM_USED_VGPRS" },
	{ 0x10000028, "NUM_USED_SGPRS" },
	{ 0x10000044, "SCRATCH_SIZE" },
};

static const struct pal_key registers[] = {
	{ 0x2e00, "COMPUTE_DISPATCH_INITIATOR" }, { 0xa1b3, "SPI_PS_INPUT_ENA" },
	{ 0xa1b4, "SPI_PS_INPUT_ADDR" },	  { 0xa1b6, "SPI_PS_IN_CONTROL" },
	{ 0xa2d5, "VGT_SHADER_STAGES_EN" },
};

static void add_name(uint32_t key, struct buffer *out)
{
	array_foreach(known, registers)
		if (key == known->key)
			buffer_add_json_text_member(out, "name", known->name);
	array_foreach(first, stage_keys)
		if (key - first->key < ARRAY_SIZE(stages))
			buffer_printf(out, ",\"name\":\"%s_%s\"", stages[key - first->key].name,
				      first->name);
	array_foreach(stage, stages)
		if (key - stage->program_resources < 2)
			buffer_printf(out, ",\"name\":\"%s_PGM_RSRC%" PRIu32 "\"", stage->name,
				      key - stage->program_resources + 1);
}

void pal_add_json(const struct note *note, struct buffer *out)
{
	uint32_t pair[2];

	for (size_t at = 0; at + sizeof(pair) <= note->len; at += sizeof(pair)) {
		memcpy(pair, note->bytes + at, sizeof(pair));
		buffer_add_json_comma(out);
		buffer_printf(out, "{\"key\":%" PRIu32, pair[0]);
		add_name(pair[0], out);
		buffer_printf(out, ",\"value\":%" PRIu32 "}", pair[1]);
	}
}
