/* The daemon's config file: it is taken whole, or refused with the line of the mistake. */
#include "fuzz.h"

#include "daemon/config.h"
#include "proto/util/text.h"

#include <assert.h>
#include <ctype.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct config *config = NULL;
	struct error err;

	assert(file);
	if (config_read(file, "file", &config, &err) < 0)
		assert(!config && isdigit((unsigned char)*text_after(err.message, "file:")));
	for (size_t i = 0; config && i < config->rule_count; i++)
		assert(*config->rules[i].code && !where_is_empty(&config->rules[i].where));
	config_free(config);
	fclose(file);
	return 0;
}
