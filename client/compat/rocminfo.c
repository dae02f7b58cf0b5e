/* rocminfo. Like that of ROCm 7.2, it ignores its arguments. */
#include "client/compat/agents.h"
#include "client/compat/rocminfo-text.h"
#include "client/compat/tools.h"

#include <stdlib.h>

int rocminfo_run(struct cli *cli, int argc UNUSED, char **argv UNUSED)
{
	json_t *node;

	if (agents_fetch(cli, NULL, &node) < 0)
		return EXIT_FAILURE;
	rocminfo_text_add(&cli->out, node);
	json_decref(node);
	return EXIT_SUCCESS;
}
