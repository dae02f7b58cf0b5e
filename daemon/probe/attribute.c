#include "daemon/probe/attribute.h"

#include "proto/model/field-attributes.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#define CHECK_NUMBER(name, number) _Static_assert(HSA_##name == (number), "HSA_" #name " differs");
HSA_ATTRIBUTES(CHECK_NUMBER)
#if HSA_AMD_INTERFACE_VERSION_MINOR >= 6
NEWER_HSA_ATTRIBUTES(CHECK_NUMBER)
#endif

/* Zeroed first, so that on a little-endian machine an integer of any width reads as u64. */
union raw {
	char text[256];
	bool bools[8];
	uint16_t u16[3];
	uint32_t u32[4];
	uint64_t u64;
};

static hsa_status_t get(const struct hsa_object *object, unsigned int attribute, union raw *value)
{
	const struct hsa *hsa = object->hsa;

	switch (object->kind) {
	case OBJECT_SYSTEM:
		return hsa->system_get_info(attribute, value);
	case OBJECT_ISA:
		return hsa->isa_get_info_alt((hsa_isa_t){ object->handle }, attribute, value);
	case OBJECT_POOL:
		return hsa->amd_memory_pool_get_info((hsa_amd_memory_pool_t){ object->handle },
						     attribute, value);
	default:
		return hsa->agent_get_info((hsa_agent_t){ object->handle }, attribute, value);
	}
}

/* A UUID that ends in "-XX" says that there is none. */
static json_t *decode_text(union raw *value)
{
	const char *text;

	value->text[64] = '\0';
	text = text_trim(value->text);
	if (!*text || (strlen(text) == strlen("GPU-XX") && !strcmp(text + 3, "-XX")))
		return NULL;
	return json_text(text);
}

static json_t *decode_names(const struct field *field, const union raw *value)
{
	const char *const *names = field->hsa.names;
	json_t *list = json_array();

	for (size_t i = 0; names[i]; i++)
		if (*names[i] &&
		    (field->hsa.form == HSA_BITS ? value->u64 >> i & 1 : value->bools[i]))
			json_array_append_new(list, json_string(names[i]));
	return list;
}

static json_t *decode_enum(const char *const *names, uint64_t value)
{
	for (size_t i = 0; names[i]; i++)
		if (i == value)
			return json_string(names[i]);
	return json_sprintf("unknown(%u)", (unsigned int)value);
}

static json_t *decode_caches(const struct hsa_object *object, const union raw *value)
{
	json_t *caches = json_array();

	for (int level = 1; level <= 4; level++) {
		json_int_t size = value->u32[level - 1];

		/* The runtime takes a CPU's L1 size for KiB, though it is in bytes. */
		if (object->kind != OBJECT_GPU && level == 1 && size >= 8 << 20)
			size /= 1024;
		if (size)
			json_array_append_new(
				caches, json_pack("{si sI}", "level", level, "size_bytes", size));
	}
	return caches;
}

static json_t *decode(const struct hsa_object *object, const struct field *field, union raw *value)
{
	switch (field->hsa.form) {
	case HSA_TEXT:
		return decode_text(value);
	case HSA_BOOL:
		return json_boolean(value->text[0]);
	case HSA_UINT:
		return field_from_uint(field, value->u64);
	case HSA_ENUM:
		return decode_enum(field->hsa.names, value->u64);
	case HSA_DIM16:
		return json_pack("[iii]", value->u16[0], value->u16[1], value->u16[2]);
	case HSA_DIM32:
		return json_pack("[III]", (json_int_t)value->u32[0], (json_int_t)value->u32[1],
				 (json_int_t)value->u32[2]);
	case HSA_CACHES:
		return decode_caches(object, value);
	default:
		return decode_names(field, value);
	}
}

void attribute_note_failure(struct hsa *hsa, const char *what, hsa_status_t status)
{
	struct error room;

	if (!hsa->failures++)
		error_format(&hsa->first_failure, "%s: %s", what, hsa_describe(hsa, status, &room));
}

void attributes_read(const struct hsa_object *object, const struct field *table, json_t *record)
{
	bool not_gpu = object->kind == OBJECT_OTHER_AGENT;

	for (const struct field *field = table; field->key; field++) {
		union raw value = { 0 };
		hsa_status_t status;

		if (!field->hsa.form || (not_gpu && field->flags & GPU_ONLY))
			continue;
		status = get(object, field->hsa.attribute, &value);
		if (status == HSA_STATUS_SUCCESS)
			json_put(record, field->key, decode(object, field, &value));
		else if (status != HSA_STATUS_ERROR_INVALID_ARGUMENT ||
			 !(not_gpu || field->flags & HSA_OPTIONAL))
			attribute_note_failure(object->hsa, field->key, status);
	}
}
