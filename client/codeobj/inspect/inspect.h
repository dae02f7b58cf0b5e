/* "inspect" walks each file once, and one of three printers writes what it meets. */
#pragma once

#include "client/codeobj/commands.h"
#include "client/codeobj/reader/kernel.h"
#include "client/common/table.h"

struct inspection {
	struct cli *cli;
	bool kernels, args, metadata, unpack;

	const char *path;
	struct binary binary;
	const struct code_object *object;
	struct metadata notes; /* of @object, if its kernels or metadata were asked for */
	size_t kernel_count;   /* in the file so far */

	/* The printer's own. */
	struct table *table; /* NULL until it has a row */
	struct buffer scratch;
	bool started;
};

struct printer {
	void (*begin_file)(struct inspection *inspection);
	int (*object)(struct inspection *inspection);
	/* Always follows begin_file. @problem is NULL if all of the file was read. */
	void (*end_file)(struct inspection *inspection, const char *problem);
	void (*end)(struct inspection *inspection);
};

extern const struct printer json_printer, csv_printer, text_printer;

/* Calls @on_kernel, with @inspection for its context, on each kernel of the current object. */
int inspection_visit_kernels(struct inspection *inspection,
			     void (*on_kernel)(const struct kernel *kernel, void *context));

/* The ID of object_target(), written to @id, or NULL. */
const char *object_target_id(const struct code_object *object, char id[TARGET_ID_MAX]);

/* Its label's, if the code says otherwise, or NULL. */
const char *object_other_label(const struct code_object *object, char id[TARGET_ID_MAX]);
