/* What --from reads: any inventory that is accepted must bear every method. */
#include "fuzz.h"
#include "node.h"

#include "client/common/saved.h"

static bool on_inventory(struct inventory *inventory, bool last UNUSED, void *data UNUSED)
{
	ask_everything(inventory);
	return true;
}

static void on_error(const char *name UNUSED, const char *cause, void *data UNUSED)
{
	assert(*cause);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct saved_reader reader = { on_inventory, on_error, NULL };
	FILE *file = fmemopen((void *)data, size, "r");

	assert(file);
	saved_read_stream(&reader, file, "input");
	fclose(file);
	return 0;
}
