/* rocm_agent_enumerator. Like the original, it ignores all arguments but a lone -name. */
#include "client/compat/agents.h"
#include "client/compat/targets.h"
#include "client/compat/tools.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* What the view reads of a GPU, beside the basic fields. */
#define VIEW_FIELDS "uuid,kfd_node,chip_id,virtual_function"
#define PROCESSOR_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

/* Builds on a machine without the GPUs name their targets in a file. Returns whether it has any. */
static bool print_target_list(struct cli *cli)
{
	const char *path = getenv("ROCM_TARGET_LST");
	FILE *file = path ? fopen(path, "re") : NULL;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return false;
	while (getline(&line, &size, file) > 0) {
		size_t len;

		for (char *c = line; *c; c++)
			*c = (char)tolower((unsigned char)*c);
		len = strspn(line, PROCESSOR_CHARACTERS);
		if (text_after(line, "gfx") && len > strlen("gfx"))
			buffer_printf(&cli->out, "%.*s\n", (int)len, line);
	}
	free(line);
	fclose(file);
	return cli->out.len;
}

static void print_isas(struct cli *cli, const json_t *agent)
{
	const json_t *isa;
	size_t i;

	json_array_foreach(json_object_get(agent, "isas"), i, isa) {
		const char *name = json_get_text(isa, "name");
		const char *target = name ? text_after(name, ISA_PREFIX) : NULL;

		if (target) {
			text_add_printable(&cli->out, target);
			buffer_putc(&cli->out, '\n');
		}
	}
}

static int print_isa_names(struct cli *cli)
{
	json_t *node = NULL, *agent;
	size_t i;
	int r = agents_fetch(cli, "isas," VIEW_FIELDS, &node);

	json_array_foreach(json_object_get(node, "agents"), i, agent)
		print_isas(cli, agent);
	json_decref(node);
	return r == -ENODEV ? 0 : r;
}

/* Callers take an empty list for "no GPU", and a failure for "not known". */
int enumerator_run(struct cli *cli, int argc, char **argv)
{
	int r = 0;

	if (argc == 2 && !strcmp(argv[1], "-name"))
		r = print_isa_names(cli);
	else if (!print_target_list(cli))
		r = targets_print(cli);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
