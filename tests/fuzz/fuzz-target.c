/* One target ID. Whatever is accepted has a canonical form, which reads back the same. */
#include "fuzz.h"

#include "proto/rocm/target.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char id[TARGET_ID_MAX], again_id[TARGET_ID_MAX];
	struct target target, again;
	struct error err = { "" };
	int r = target_parse((const char *)data, size, &target, &err);

	assert(r == 0 || (r == -EINVAL && *err.message));
	if (r < 0 || target.abi == ABI_HOST)
		return 0;
	target_format(&target, id);
	r = target_parse(id, strlen(id), &again, &err);
	assert(r == 0);
	/* The canonical form has no triple, which is what names the ABI. */
	again.abi = target.abi;
	assert(target_equal(&target, &again));
	assert(strcmp(id, target_format(&again, again_id)) == 0);
	return 0;
}
