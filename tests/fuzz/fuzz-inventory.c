/* What --from reads: any inventory that is accepted must bear every method. */
#include "fuzz.h"
#include "node.h"

#include "client/common/saved.h"

static bool on_inventory(struct saved_reader *reader UNUSED, const struct inventory *inventory,
			 bool last UNUSED)
{
	ask_everything(inventory);
	return true;
}

static void on_error(struct saved_reader *reader UNUSED, const char *name UNUSED, const char *cause)
{
	assert(*cause);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct saved_reader reader = { on_inventory, on_error };
	FILE *file = fmemopen((void *)data, size, "r");

	assert(file);
	saved_read_stream(&reader, file, "input");
	fclose(file);
	return 0;
}
