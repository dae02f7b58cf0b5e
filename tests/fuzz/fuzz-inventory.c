/* What --from reads: any inventory that is accepted must bear every method. */
#include "fuzz.h"
#include "node.h"

#include "client/common/saved-stream.h"

static bool on_inventory(struct inventory *inventory, size_t line UNUSED, void *data UNUSED)
{
	ask_everything(inventory);
	return true;
}

static void on_error(const char *cause, void *data UNUSED)
{
	assert(*cause);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct stream_handler handler = { on_inventory, on_error, NULL };
	FILE *file = fmemopen((void *)data, size, "r");

	assert(file);
	saved_stream_read(file, &handler);
	fclose(file);
	return 0;
}
