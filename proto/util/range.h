/* Lists of numbers and ranges, as people type them and as sysfs writes them: 0,4-7. */
#pragma once

struct range {
	unsigned int first, last;
};

/*
 * Reads the next item at *cursor, and moves the cursor past it. Commas, semicolons and white space
 * all separate items. Returns 1, or 0 at the end of the list. If the item is malformed, runs
 * backwards or has a number that is not below @limit, returns -EINVAL with *cursor at its start.
 */
int range_next(const char **cursor, unsigned int limit, struct range *out);
