#include "proto/model/compare-traits.h"

#include "proto/model/compare-kind.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"

/* These say which runtime it is. Its other fields follow from them. */
static const char *const runtime_keys[] = { "rocm_release", "build", "path", NULL };

/* These hold for a card however it is partitioned, and whichever runtime looks at it. */
static const char *const card_keys[] = {
	"vbios",
	"part_number",
	"compute_partition_mode",
	"memory_partition_mode",
	"sramecc",
	"xnack",
	"virtual_function",
	"numa_node",
	"local_cpus",
	"nearest_nics",
	NULL,
};

static const char *const firmware_keys[] = { "ucode_version", "sdma_ucode_version", NULL };

/* These only number the GPUs, or repeat another trait, or are traits in another form. */
static const char *const unused_keys[] = {
	"index",     "physical_index", "partition", "usable",	     "unusable_reason",
	"target_id", "vram_bytes",     "vram_gib",  "compute_units", "xgmi_peers",
	"firmware",  "memory_pools",   NULL,
};

struct trait_scan {
	const struct inventory *inventory;
	void (*fn)(json_t *set, void *data);
	void *data;
	const char *runtime_build;
	json_t *gpus, *slot; /* of the card that it has come to, or NULL */
	struct buffer scope;
	/* The rows of gpu_fields that none of the lists above has. */
	const struct field *details[FIELDS_MAX];
};

static bool is_listed(const char *const *keys, const char *key)
{
	while (*keys && strcmp(*keys, key) != 0)
		keys++;
	return *keys != NULL;
}

static const char *text_or(const json_t *object, const char *key, const char *absent)
{
	const char *text = json_get_text(object, key);

	return text ? text : absent;
}

/* Takes the reference of @values. */
static void emit(struct trait_scan *scan, json_t *values)
{
	json_t *set = json_pack("{so so sO* sO*}", "values", values, "scope",
				json_text(buffer_text(&scan->scope)), "gpus", scan->gpus, "slot",
				scan->slot);

	scan->fn(set, scan->data);
	json_decref(set);
}

static void put_member(json_t *values, const char *parent, const char *key, json_t *value)
{
	struct buffer name = { 0 };

	buffer_puts(&name, parent);
	buffer_putc(&name, '.');
	buffer_puts(&name, key);
	json_put(values, buffer_text(&name), value);
	buffer_free(&name);
}

/* A new reference to the member @key of an object, or to a list of that of each element. */
static json_t *pick_member(const json_t *parent, const char *key)
{
	json_t *list, *item;
	size_t i;

	if (!json_is_array(parent))
		return json_incref(json_object_get(parent, key));
	list = json_array();
	json_array_foreach(parent, i, item)
		json_array_append(list, json_object_get(item, key));
	return field_from_list(list);
}

static void put_field(json_t *values, const struct field *field, const json_t *object)
{
	json_t *value = json_object_get(object, field->key);

	if (!field->members)
		json_put(values, field->key, json_incref(value));
	for (const struct field *member = field->members; member && member->key; member++)
		if (!(member->flags & IDENTITY))
			put_member(values, field->key, member->key,
				   pick_member(value, member->key));
}

/* Takes the reference of @text, and keeps the array @list sorted and free of repeats. */
static void insert_text(json_t *list, json_t *text)
{
	size_t i = 0;
	int order = 1;

	while (i < json_array_size(list) &&
	       (order = strcmp(json_string_value(text),
			       json_string_value(json_array_get(list, i)))) > 0)
		i++;
	if (order)
		json_array_insert(list, i, text);
	json_decref(text);
}

/* An inventory without a verdict may be older than some fields and most problems. */
static bool is_complete(const struct inventory *inventory)
{
	return json_object_get(inventory->json, "healthy") != NULL;
}

static bool is_about(const json_t *problem, const struct trait_scan *scan, const struct gpu *card)
{
	const json_t *gpus = json_object_get(problem, "gpus"), *index;
	size_t i;

	json_array_foreach(gpus, i, index) {
		size_t n = (size_t)json_integer_value(index);

		if (card && n < scan->inventory->gpu_count &&
		    scan->inventory->gpus[n].physical == card->index)
			return true;
	}
	return !card && !json_array_size(gpus);
}

/* The codes of the problems of @card or, if that is NULL, of those that name no GPU. */
static json_t *list_problems(const struct trait_scan *scan, const struct gpu *card)
{
	json_t *codes = json_array(), *problem;
	size_t i;

	json_array_foreach(scan->inventory->problems, i, problem)
		if (is_about(problem, scan, card) &&
		    !json_is(problem, "code", PROBLEM_BASELINE_DIFFERS))
			insert_text(codes, json_text(text_or(problem, "code", "")));
	return is_complete(scan->inventory) ? codes : field_from_list(codes);
}

static void put_cards(json_t *values, const struct inventory *inventory)
{
	json_t *models = json_array();
	struct buffer model = { 0 };
	json_int_t count = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		if (inventory->gpus[i].physical != i)
			continue;
		count++;
		model.len = 0;
		kind_add_model(&model, &inventory->gpus[i]);
		insert_text(models, json_text(buffer_text(&model)));
	}
	json_put(values, "physical_gpus", json_integer(count));
	json_put(values, "models", field_from_list(models));
	buffer_free(&model);
}

/* The memory of the CPUs is left out, since no two boots leave the same amount of it. */
static void scan_node(struct trait_scan *scan)
{
	const json_t *json = scan->inventory->json, *runtime = json_object_get(json, "runtime");
	const json_t *cpus = json_object_get(json, "cpus");
	json_t *values = json_object(), *details = json_object();

	put_cards(values, scan->inventory);
	json_put(values, "problems", list_problems(scan, NULL));
	put_field(values, field_find(inventory_fields, "driver", strlen("driver")), json);
	for (const struct field *field = runtime_fields; field->key; field++)
		if (!(field->flags & IDENTITY))
			put_member(is_listed(runtime_keys, field->key) ? values : details,
				   "runtime", field->key, pick_member(runtime, field->key));
	put_member(values, "cpus", "name", pick_member(cpus, "name"));
	put_member(values, "cpus", "compute_units", pick_member(cpus, "compute_units"));
	emit(scan, values);
	buffer_printf(&scan->scope, "runtime %s", scan->runtime_build);
	emit(scan, details);
}

static json_t *describe_card(const struct trait_scan *scan, const struct gpu *card)
{
	json_t *values = json_copy_members(json_object(), card->json, card_keys), *index;
	bool usable = true;
	size_t i;

	json_array_foreach(scan->gpus, i, index)
		usable &= scan->inventory->gpus[json_integer_value(index)].usable;
	json_put(values, "usable", json_boolean(usable));
	json_put(values, "problems", list_problems(scan, card));
	if (is_complete(scan->inventory) && !json_object_get(values, "nearest_nics"))
		json_put(values, "nearest_nics", json_array());
	return values;
}

static json_t *describe_firmware(const struct gpu *card)
{
	json_t *values = json_object(), *item;
	size_t i;

	json_array_foreach(json_object_get(card->json, "firmware"), i, item)
		put_member(values, "firmware", text_or(item, "name", ""),
			   pick_member(item, "version"));
	return json_copy_members(values, card->json, firmware_keys);
}

/* An APU has a share of the system's memory, whose last bytes differ from boot to boot. */
static json_t *describe_partitions(const struct trait_scan *scan, const struct gpu *card)
{
	const char *memory = json_get_bool(card->json, "integrated") ? "vram_gib" : "vram_bytes";
	json_t *values = json_pack("{sI}", "partitions", (json_int_t)json_array_size(scan->gpus));

	return json_copy_members(values, card->json,
				 (const char *const[]){ memory, "compute_units", NULL });
}

/* The symbols in the matrix are the node's own, so links are counted by what they stand for. */
static json_t *describe_links(const struct trait_scan *scan, const struct gpu *card)
{
	const json_t *links = json_object_get(scan->inventory->json, "links"), *kind;
	const char *row =
		json_string_value(json_array_get(json_object_get(links, "matrix"), card->index));
	json_t *values = json_object(), *list = json_array();
	struct buffer text = { 0 };
	size_t i;

	json_array_foreach(json_object_get(links, "kinds"), i, kind) {
		char symbol = *text_or(kind, "symbol", "");
		size_t count = 0;

		for (size_t peer = 0; row && row[peer]; peer++)
			count += row[peer] == symbol;
		if (!count)
			continue;
		text.len = 0;
		buffer_printf(&text, "%zu %s", count, text_or(kind, "type", "other"));
		if (json_object_get(kind, "weight"))
			buffer_printf(&text, " of weight %lld", json_get_int(kind, "weight", 0));
		if (json_object_get(kind, "bandwidth_mb_s"))
			buffer_printf(&text, " at %lld MB/s",
				      json_get_int(kind, "bandwidth_mb_s", 0));
		insert_text(list, json_text(buffer_text(&text)));
	}
	json_put(values, "xgmi_peers", pick_member(card->json, "xgmi_peers"));
	if (row)
		json_object_set(values, "links", list);
	json_decref(list);
	buffer_free(&text);
	return values;
}

static json_t *describe_details(const struct trait_scan *scan, const struct gpu *card)
{
	json_t *values = json_object();

	for (const struct field *const *field = scan->details; *field; field++)
		put_field(values, *field, card->json);
	return values;
}

/* Each scope is narrower than the one before it. */
static void scan_card(struct trait_scan *scan, const struct gpu *card)
{
	size_t partitioned_alike;

	scan->scope.len = 0;
	kind_add_model(&scan->scope, card);
	emit(scan, describe_card(scan, card));
	emit(scan, describe_firmware(card));
	buffer_printf(&scan->scope, ", %s, %s", text_or(card->json, "compute_partition_mode", ""),
		      text_or(card->json, "memory_partition_mode", ""));
	emit(scan, describe_partitions(scan, card));
	partitioned_alike = scan->scope.len;
	buffer_printf(&scan->scope, ", among %zu GPUs", scan->inventory->gpu_count);
	emit(scan, describe_links(scan, card));
	scan->scope.len = partitioned_alike;
	buffer_printf(&scan->scope, ", runtime %s", card->usable ? scan->runtime_build : "");
	emit(scan, describe_details(scan, card));
}

static void find_details(const struct field **details)
{
	for (const struct field *field = gpu_fields; field->key; field++)
		if (!(field->flags & IDENTITY) && !is_listed(card_keys, field->key) &&
		    !is_listed(firmware_keys, field->key) && !is_listed(unused_keys, field->key))
			*details++ = field;
}

void traits_each_set(const struct inventory *inventory, void (*fn)(json_t *set, void *data),
		     void *data)
{
	const char *build = text_or(json_object_get(inventory->json, "runtime"), "build", "");
	struct trait_scan scan = { inventory, fn, data, .runtime_build = build };
	json_int_t slot = 0;

	find_details(scan.details);
	scan_node(&scan);
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		if (inventory->gpus[i].physical != i)
			continue;
		scan.slot = json_integer(slot++);
		scan.gpus = json_array();
		for (size_t n = i; n < inventory->gpu_count; n++)
			if (inventory->gpus[n].physical == i)
				json_array_append_new(scan.gpus, json_integer((json_int_t)n));
		scan_card(&scan, &inventory->gpus[i]);
		json_decref(scan.gpus);
		json_decref(scan.slot);
	}
	buffer_free(&scan.scope);
}
