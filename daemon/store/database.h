/* The history's file: making it, checking its version, and setting a damaged one aside. */
#pragma once

#include "proto/util/error.h"

#include <sqlite3.h>
#include <stdbool.h>

/* Opens the database, and makes it and its folder if need be. Returns SQLite's code. */
int database_open(const char *path, sqlite3 **out, struct error *err);

/* Puts the failure @code of @db, which may be NULL, into words, and returns @code. */
int database_describe_failure(sqlite3 *db, int code, struct error *err);

bool database_is_damaged(int code);

/* Renames a damaged database, which must be closed, so that a new one can take its place. */
bool database_set_aside(const char *path);

/* The name of a database that was set aside and is still there, for free(); or NULL. */
char *database_find_damaged(const char *path);
