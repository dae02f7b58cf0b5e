#include "proto/rocm/target-list.h"

#include "proto/util/text.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

/* Quotes, brackets and a byte order mark come along when a list is pasted or read from a file. */
#define TARGET_SEPARATORS TEXT_LIST_SEPARATORS "\"'[](){}\xef\xbb\xbf"

static int add_targets(const char *text, void *data, struct error *err)
{
	struct buffer *targets = data;
	struct target target;
	const char *word;
	size_t len;

	while ((word = text_next_word(&text, TARGET_SEPARATORS, &len))) {
		if (targets->len == TARGETS_MAX * sizeof(target))
			return error_set(err, -E2BIG, "more than %d targets", TARGETS_MAX);
		if (target_parse(word, len, &target, err) < 0)
			return -EINVAL;
		buffer_add(targets, &target, sizeof(target));
	}
	return 0;
}

int target_list_parse(const json_t *params, struct buffer *targets, struct error *err)
{
	int r = params_each_text(params, "targets", add_targets, targets, err);

	if (r == 0 && !targets->len)
		return error_set(err, -EINVAL, "give at least one target, such as gfx90a");
	return r;
}

void target_set_add(struct buffer *set, const struct target *target)
{
	const struct target *known = (const struct target *)set->data;
	size_t count = set->len / sizeof(*known);

	for (size_t i = 0; i < count; i++)
		if (target_equal(&known[i], target))
			return;
	if (count < TARGET_SET_MAX)
		buffer_add(set, target, sizeof(*target));
}
