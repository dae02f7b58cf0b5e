#include "daemon/store/database.h"

#include "daemon/store/sql.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A disk that damages one file after another must not also fill up with them. */
#define DAMAGED_KEPT_MAX 3
/* For an admin who has the file open in the sqlite3 shell. */
#define BUSY_TIMEOUT_MS 1000

/*
 * Step N takes a database from version N to the next, and a new one goes through them all.
 * A step that has been released never changes.
 */
static const char *const migrations[] = {
	"CREATE TABLE saved (name TEXT PRIMARY KEY, value JSON TEXT);"
	"CREATE TABLE events (id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL,"
	"  kind TEXT NOT NULL, code TEXT, severity TEXT, pci_address TEXT,"
	"  pci_addresses JSON TEXT, gpus JSON TEXT, message TEXT, uid INTEGER);"
	"CREATE INDEX events_by_time ON events (time_ms);"
	"CREATE TABLE jobs (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL,"
	"  sluid TEXT, uid INTEGER NOT NULL, user TEXT, started_ms INTEGER NOT NULL,"
	"  seen_ms INTEGER NOT NULL, running INTEGER NOT NULL);"
	"CREATE INDEX jobs_by_id ON jobs (id);"
	"CREATE INDEX running_jobs ON jobs (number) WHERE running;"
	"CREATE TABLE job_gpus (job INTEGER, pci_address TEXT, partition INTEGER,"
	"  gpu_index INTEGER, seconds REAL, peak_vram_bytes INTEGER, busy_sum REAL,"
	"  busy_count INTEGER, peak_busy_percent INTEGER, idle_seconds REAL, energy_joules REAL,"
	"  throttled_seconds REAL, shared INTEGER, problems JSON TEXT,"
	"  PRIMARY KEY (job, pci_address, partition)) WITHOUT ROWID;"
	"CREATE TRIGGER forget_job AFTER DELETE ON jobs"
	"  BEGIN DELETE FROM job_gpus WHERE job = old.number; END;",
};

/* Each commit reaches the disk, since the last events before a crash are those that matter. */
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
			       "PRAGMA cache_size = -256; PRAGMA wal_autocheckpoint = 256;"
			       "PRAGMA journal_size_limit = 1048576; PRAGMA temp_store = MEMORY;";

int database_describe_failure(sqlite3 *db, int code, struct error *err)
{
	int error = db && code == SQLITE_IOERR ? sqlite3_system_errno(db) : 0;

	return error_set(err, code, "%s%s%s", sqlite3_errstr(code), error ? ": " : "",
			 error ? strerror(error) : "");
}

bool database_is_damaged(int code)
{
	return code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
}

/* SQLite would let everyone read the file, which says whose jobs ran. */
static int create_file(const char *path, struct error *err)
{
	char *folder = xstrdup(path);
	int error = mkdir(dirname(folder), 0700) < 0 && errno != EEXIST ? errno : 0;
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		error_format(err, "%s", strerror(error ? error : errno));
	else
		close(fd);
	free(folder);
	return fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

static int read_version(sqlite3 *db, size_t *version)
{
	json_t *rows = json_array();
	int r = sql_run(db, "PRAGMA user_version", NULL, rows);

	*version = (size_t)json_get_int(json_array_get(rows, 0), "user_version", 0);
	json_decref(rows);
	return r;
}

static int migrate(sqlite3 *db, size_t version)
{
	int r = SQLITE_OK;

	for (; r == SQLITE_OK && version < ARRAY_SIZE(migrations); version++) {
		struct buffer script = { 0 };

		buffer_printf(&script, "BEGIN; %s PRAGMA user_version = %zu; COMMIT;",
			      migrations[version], version + 1);
		r = sqlite3_exec(db, buffer_text(&script), NULL, NULL, NULL);
		buffer_free(&script);
	}
	return r;
}

static int prepare(sqlite3 *db, struct error *err)
{
	size_t version;
	int r;

	sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
	r = read_version(db, &version);
	if (r == SQLITE_OK && version > ARRAY_SIZE(migrations))
		return error_set(err, SQLITE_CANTOPEN,
				 "it has version %zu, which needs a newer gpuinfo", version);
	if (r == SQLITE_OK)
		r = sqlite3_exec(db, settings, NULL, NULL, NULL);
	if (r == SQLITE_OK)
		r = migrate(db, version);
	return r == SQLITE_OK ? r : database_describe_failure(db, r, err);
}

int database_open(const char *path, sqlite3 **out, struct error *err)
{
	sqlite3 *db;
	int r = create_file(path, err);

	if (r != SQLITE_OK)
		return r;
	r = sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
	r = r == SQLITE_OK ? prepare(db, err) : database_describe_failure(db, r, err);
	if (r == SQLITE_OK)
		*out = db;
	else
		sqlite3_close(db);
	return r;
}

/* Writes the name of the damaged copy with this @number, and says whether it is there. */
static bool name_damaged(const char *path, int number, char name[PATH_MAX])
{
	snprintf(name, PATH_MAX, "%s.damaged%d", path, number);
	return access(name, F_OK) == 0;
}

static int rename_part(const char *path, const char *aside, const char *suffix)
{
	char from[PATH_MAX + 8], to[PATH_MAX + 8];

	snprintf(from, sizeof(from), "%s%s", path, suffix);
	snprintf(to, sizeof(to), "%s%s", aside, suffix);
	return rename(from, to);
}

bool database_set_aside(const char *path)
{
	char aside[PATH_MAX];
	int number = 1;

	while (name_damaged(path, number, aside) && number < DAMAGED_KEPT_MAX)
		number++;
	/* The write-ahead log has the newest records, and belongs to this file alone. */
	rename_part(path, aside, "-wal");
	return rename_part(path, aside, "") == 0;
}

char *database_find_damaged(const char *path)
{
	char name[PATH_MAX];

	for (int number = 1; number <= DAMAGED_KEPT_MAX; number++)
		if (name_damaged(path, number, name))
			return xstrdup(name);
	return NULL;
}
