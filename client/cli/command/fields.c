#include "client/cli/commands.h"
#include "client/common/csv.h"
#include "client/common/display.h"
#include "client/common/paragraph.h"
#include "proto/model/field.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

static const struct {
	const char *name;
	const struct field *fields;
} sets[] = {
	{ "gpu", gpu_fields },
	{ "status", status_fields },
	{ "inventory", inventory_fields },
};

/* The agents in an inventory have the set "gpu", which is not listed again. */
static void add_fields(json_t *rows, const char *parent, const struct field *fields)
{
	for (const struct field *field = fields; field->key; field++) {
		json_t *name = json_sprintf("%s%s%s", parent, *parent ? "." : "", field->key);

		json_array_append_new(rows,
				      json_pack("{so ss ss}", "field", name, "type",
						field_type_name(field), "meaning", field->help));
		if (field->members && field->members != gpu_fields)
			add_fields(rows, json_string_value(name), field->members);
	}
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *row;
	struct error lead;
	size_t i;

	json_array_foreach(json_object_get(result, "fields"), i, row) {
		error_format(&lead, "%-28s %-8s ", json_get_text(row, "field"),
			     json_get_text(row, "type"));
		paragraph_add(&cli->out, lead.message, json_get_text(row, "meaning"), 38);
	}
}

static int run(struct cli *cli)
{
	static const struct display display = { print, .columns = "field,type,meaning",
						.list = "fields" };
	const char *name = *cli->operands ? *cli->operands : "gpu";
	json_t *rows = json_array(), *result = json_pack("{so}", "fields", rows);
	int code = EXIT_YES;

	array_foreach(set, sets)
		if (!strcasecmp(set->name, name))
			add_fields(rows, "", set->fields);
	if (!json_array_size(rows)) {
		log_error("unknown set '%s'; there are gpu, status and inventory", name);
		code = EXIT_USAGE;
	} else {
		if (cli->csv)
			csv_add_headings(&cli->out, display.columns);
		display_result(cli, &display, result);
	}
	json_decref(result);
	return code;
}

const struct command fields_command = {
	"fields",
	"[gpu|status|inventory]",
	"List the fields that --where and --fields take",
	TAKES_JSON | TAKES_CSV,
	.run = run,
	.one_operand = true,
};
