/* SQL statements whose parameters and rows are JSON values. */
#pragma once

#include <jansson.h>
#include <sqlite3.h>

/* The rows of one statement may hold this much text, so that a reply fits its client's quota. */
#define SQL_ROWS_BYTES_MAX (3 << 20)

/*
 * Runs one statement. A parameter ":name" gets the member "name" of @params, or NULL if that is
 * absent; an array or an object goes in as JSON text.
 *
 * Each row is appended to @rows, which may be NULL, as an object without its NULL columns. A column
 * of the type "JSON TEXT" is parsed again.
 *
 * Returns SQLITE_OK, an error of SQLite's, or SQLITE_ROW if rows were left out for their size.
 */
int sql_run(sqlite3 *db, const char *statement, const json_t *params, json_t *rows);

/* Runs one statement for each object of params in the array @list, and parses it only once. */
int sql_run_each(sqlite3 *db, const char *statement, const json_t *list);
