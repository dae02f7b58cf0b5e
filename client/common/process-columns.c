#include "client/common/process-columns.h"

#include "client/common/value.h"
#include "proto/util/json.h"

static void add_index(struct buffer *cell, const json_t *row)
{
	value_add_plain(cell, json_object_get(row, "index"));
}

static void add_pid(struct buffer *cell, const json_t *row)
{
	value_add_plain(cell, json_object_get(row, "pid"));
}

static void add_user(struct buffer *cell, const json_t *row)
{
	const json_t *user = json_object_get(row, "user");

	value_add_plain(cell, user ? user : json_object_get(row, "uid"));
}

static void add_memory(struct buffer *cell, const json_t *row)
{
	value_add_bytes(cell, json_object_get(row, "vram_bytes"));
}

static void add_occupancy(struct buffer *cell, const json_t *row)
{
	value_add_plain(cell, json_object_get(row, "cu_occupancy"));
}

static void add_name(struct buffer *cell, const json_t *row)
{
	if (json_get_bool(row, "ended"))
		buffer_puts(cell, "(ended)");
	else
		value_add_plain(cell, json_object_get(row, "name"));
}

static void add_job(struct buffer *cell, const json_t *row)
{
	const json_t *job = json_object_get(row, "job");
	const char *kind = json_get_text(job, "kind"), *id = json_get_text(job, "id");

	/* Docker and Podman also show, and take, the first 12 digits of a container's id. */
	if (id && (json_is(job, "kind", "docker") || json_is(job, "kind", "podman")))
		buffer_printf(cell, "%s %.12s", kind, id);
	else if (kind && id)
		buffer_printf(cell, "%s %s", kind, id);
}

const struct column_spec process_columns[PROCESS_COLUMN_COUNT] = {
	[PROCESS_GPU] = { "GPU", COLUMN_NUMBER, add_index },
	[PROCESS_PID] = { "PID", COLUMN_NUMBER, add_pid },
	[PROCESS_USER] = { "USER", COLUMN_OPTIONAL, add_user },
	[PROCESS_MEMORY] = { "VRAM", COLUMN_NUMBER | COLUMN_OPTIONAL, add_memory },
	[PROCESS_OCCUPANCY] = { "CUS", COLUMN_NUMBER | COLUMN_OPTIONAL, add_occupancy },
	[PROCESS_NAME] = { "NAME", COLUMN_OPTIONAL, add_name },
	[PROCESS_JOB] = { "JOB", COLUMN_OPTIONAL, add_job },
};
