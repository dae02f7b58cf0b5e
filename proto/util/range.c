#include "proto/util/range.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

int range_next(const char **cursor, unsigned int limit, struct range *out)
{
	size_t len;
	const char *item = text_next_word(cursor, TEXT_LIST_SEPARATORS, &len);
	unsigned long first, last;
	char *end;

	if (!item)
		return 0;
	first = last = strtoul(item, &end, 10);
	if (*end == '-' && isdigit((unsigned char)end[1]))
		last = strtoul(end + 1, &end, 10);
	if (!isdigit((unsigned char)*item) || end != item + len || first > last || last >= limit) {
		*cursor = item;
		return -EINVAL;
	}
	*out = (struct range){ (unsigned int)first, (unsigned int)last };
	return 1;
}
