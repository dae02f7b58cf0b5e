#include "proto/rocm/mask.h"

#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <stdlib.h>

/* From HIP's source. An earlier release takes an empty mask for none at all. */
#define HIP_HEEDS_EMPTY_MASK ROCM(5, 6)
#define HIP_TAKES_UUIDS ROCM(6, 2)

enum {
	ENDS_LIST = -1,
	STOPS_RUNTIME = -2,
};

struct dialect {
	/* Returns a position in the view, ENDS_LIST or STOPS_RUNTIME. */
	long (*resolve)(const struct view *view, char *token);
	bool skips_repeats;
};

static const char *uuid_at(const struct view *view, size_t position)
{
	const char *uuid = json_get_text(view->gpus[position].gpu->json, "uuid");

	return uuid ? uuid : "";
}

static long rocr_resolve_uuid(const struct view *view, const char *prefix)
{
	long found = ENDS_LIST;

	if (strlen(prefix) <= strlen("GPU-"))
		return ENDS_LIST;
	for (size_t i = 0; i < view->count; i++) {
		if (strncasecmp(uuid_at(view, i), prefix, strlen(prefix)) != 0)
			continue;
		if (found != ENDS_LIST)
			return ENDS_LIST;
		found = (long)i;
	}
	return found;
}

static long rocr_resolve(const struct view *view, char *token)
{
	char *end;
	int32_t index;

	token = text_trim(token);
	if (!*token)
		return STOPS_RUNTIME;
	if (toupper((unsigned char)*token) == 'G')
		return rocr_resolve_uuid(view, token);
	index = (int32_t)strtol(token, &end, 0);
	return *end || index < 0 ? ENDS_LIST : index;
}

static long hip_resolve(const struct view *view, char *token)
{
	bool by_uuid =
		text_after(token, "GPU-") && runtime_is_since(&view->runtime, HIP_TAKES_UUIDS);
	uint64_t index;

	for (size_t i = 0; by_uuid && i < view->count; i++)
		if (text_after(*uuid_at(view, i) ? uuid_at(view, i) : "GPU-XX", token))
			return (long)i;
	if (!text_to_u64(token, 10, &index) || (token[0] == '0' && token[1]) || index > INT32_MAX)
		return ENDS_LIST;
	return (long)index;
}

static bool apply(struct view *view, const struct dialect *dialect, const char *name)
{
	const char *mask = job_getenv(&view->job, name);
	struct view_gpu *chosen = xcalloc(view->count, sizeof(*chosen));
	bool *taken = xcalloc(view->count, sizeof(*taken));
	char *copy = xstrdup(mask), *rest = copy;
	size_t count = 0, tokens = 0;
	long position = 0;

	/* Each token can cost a search, so endless repeats are cut off. */
	while (rest && *rest && count < view->count && tokens++ < 2 * view->count + 64) {
		position = dialect->resolve(view, strsep(&rest, ","));
		if (position < 0 || (size_t)position >= view->count ||
		    (taken[position] && !dialect->skips_repeats))
			break;
		if (!taken[position])
			chosen[count++] = view->gpus[position];
		taken[position] = true;
	}
	free(copy);
	free(taken);
	free(view->gpus);
	view->gpus = chosen;
	view->count = position == STOPS_RUNTIME ? 0 : count;
	if (position == STOPS_RUNTIME)
		error_format(&view->why_empty,
			     "%s='%.80s' has an empty entry, which stops the runtime", name, mask);
	else if (!count)
		error_format(&view->why_empty, "%s='%.80s' selects no GPU; correct or unset it",
			     name, mask);
	return view->count;
}

bool mask_apply_rocr(struct view *view)
{
	static const struct dialect rocr = { rocr_resolve, false };
	const char *name = "ROCR_VISIBLE_DEVICES";

	return !job_getenv(&view->job, name) || apply(view, &rocr, name);
}

void mask_apply_hip(struct view *view)
{
	static const struct dialect hip = { hip_resolve, true };
	static const char *const names[] = { "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES" };

	array_foreach(name, names) {
		const char *mask = job_getenv(&view->job, *name);

		if (!mask || (!*mask && !runtime_is_since(&view->runtime, HIP_HEEDS_EMPTY_MASK)))
			continue;
		view->count = view->visible_count;
		apply(view, &hip, *name);
		view->visible_count = view->count;
		return;
	}
}
