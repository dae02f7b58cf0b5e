#include "daemon/store/sql.h"

#include "proto/util/json.h"

/* About what a column's name and a number take in a reply. */
#define COLUMN_BYTES 24

static int bind_value(sqlite3_stmt *statement, int position, const json_t *value)
{
	struct buffer text = { 0 };
	int r;

	if (!value || json_is_null(value))
		return SQLITE_OK;
	if (json_is_integer(value))
		return sqlite3_bind_int64(statement, position, json_integer_value(value));
	if (json_is_boolean(value))
		return sqlite3_bind_int(statement, position, json_is_true(value));
	if (json_is_real(value))
		return sqlite3_bind_double(statement, position, json_real_value(value));
	if (json_is_string(value))
		return sqlite3_bind_text(statement, position, json_string_value(value), -1,
					 SQLITE_STATIC);
	buffer_add_json(&text, value);
	r = sqlite3_bind_text(statement, position, text.data, (int)text.len, SQLITE_TRANSIENT);
	buffer_free(&text);
	return r;
}

static json_t *read_column(sqlite3_stmt *statement, int column, size_t *bytes)
{
	const char *declared = sqlite3_column_decltype(statement, column), *text;
	int type = sqlite3_column_type(statement, column);

	if (type == SQLITE_NULL)
		return NULL;
	*bytes += COLUMN_BYTES;
	if (type == SQLITE_INTEGER)
		return json_integer(sqlite3_column_int64(statement, column));
	if (type == SQLITE_FLOAT)
		return json_real(sqlite3_column_double(statement, column));
	text = (const char *)sqlite3_column_text(statement, column);
	if (!text)
		return NULL;
	*bytes += strlen(text);
	return declared && !strcmp(declared, "JSON TEXT") ? json_loads(text, 0, NULL)
							  : json_text(text);
}

static int read_rows(sqlite3_stmt *statement, json_t *rows)
{
	size_t bytes = 0;
	int r;

	while ((r = sqlite3_step(statement)) == SQLITE_ROW && bytes < SQL_ROWS_BYTES_MAX) {
		json_t *row = json_object();

		for (int i = 0; i < sqlite3_column_count(statement); i++)
			json_put(row, sqlite3_column_name(statement, i),
				 read_column(statement, i, &bytes));
		json_array_append_new(rows, row);
	}
	return r == SQLITE_DONE ? SQLITE_OK : r;
}

static int run_prepared(sqlite3_stmt *prepared, const json_t *params, json_t *rows)
{
	int r = sqlite3_reset(prepared);

	sqlite3_clear_bindings(prepared);
	for (int i = 1; r == SQLITE_OK && i <= sqlite3_bind_parameter_count(prepared); i++)
		r = bind_value(
			prepared, i,
			json_object_get(params, sqlite3_bind_parameter_name(prepared, i) + 1));
	return r == SQLITE_OK ? read_rows(prepared, rows) : r;
}

int sql_run(sqlite3 *db, const char *statement, const json_t *params, json_t *rows)
{
	sqlite3_stmt *prepared;
	int r = sqlite3_prepare_v2(db, statement, -1, &prepared, NULL);

	if (r == SQLITE_OK)
		r = run_prepared(prepared, params, rows);
	sqlite3_finalize(prepared);
	return r;
}

int sql_run_each(sqlite3 *db, const char *statement, const json_t *list)
{
	sqlite3_stmt *prepared;
	int r = sqlite3_prepare_v2(db, statement, -1, &prepared, NULL);

	for (size_t i = 0; r == SQLITE_OK && i < json_array_size(list); i++)
		r = run_prepared(prepared, json_array_get(list, i), NULL);
	sqlite3_finalize(prepared);
	return r;
}
