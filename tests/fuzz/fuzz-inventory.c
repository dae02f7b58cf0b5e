/* What --from reads: any inventory that is accepted must bear every method, and a comparison. */
#include "fuzz.h"
#include "node.h"

#include "client/common/saved-stream.h"
#include "proto/model/compare.h"

static void assert_like_itself(const struct inventory *inventory)
{
	struct comparison *comparison = comparison_new(inventory, NULL);
	json_t *result;

	comparison_add(comparison, inventory);
	result = comparison_finish(comparison);
	assert(!json_array_size(json_object_get(result, "differences")));
	json_decref(result);
	comparison_free(comparison);
}

static bool on_inventory(struct inventory *inventory, size_t line UNUSED, void *data)
{
	ask_everything(inventory);
	assert_like_itself(inventory);
	comparison_add(data, inventory);
	return true;
}

static void on_error(const char *cause, void *data UNUSED)
{
	assert(*cause);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct comparison *comparison = comparison_new(NULL, NULL);
	struct stream_handler handler = { on_inventory, on_error, comparison };
	FILE *file = fmemopen((void *)data, size, "r");

	assert(file);
	saved_stream_read(file, &handler);
	json_decref(comparison_finish(comparison));
	comparison_free(comparison);
	fclose(file);
	return 0;
}
