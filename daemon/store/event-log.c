#include "daemon/store/event-log.h"

#include "daemon/store/sql.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

#define COLUMNS "kind, code, severity, pci_address, pci_addresses, gpus, message, uid"

/*
 * The order is that of the ids, which unlike the clock never go back. The index of the times only
 * finds the id at which to stop, so nothing has to be sorted.
 */
static const char select_latest[] =
	"SELECT id, time_ms AS time, " COLUMNS " FROM events NOT INDEXED"
	" WHERE id > CASE WHEN :since_ms IS NULL THEN :after ELSE max(:after, (SELECT min(id) - 1"
	"  FROM events INDEXED BY events_by_time WHERE time_ms >= :since_ms)) END"
	" AND (:since_ms IS NULL OR time_ms >= :since_ms)"
	" AND (:pci_address IS NULL OR instr(pci_addresses, '\"' || :pci_address || '\"'))"
	" ORDER BY id DESC LIMIT :limit + 1";

/* A new history's ids begin at the time, so that they go on rising after a damaged one. */
static const char insert_event[] =
	"INSERT INTO events (id, time_ms, " COLUMNS ") VALUES ("
	"coalesce((SELECT max(id) + 1 FROM events), :time_ms), :time_ms, :kind, :code, :severity, "
	":pci_address, :pci_addresses, :gpus, :message, :uid)";

static int insert_events(sqlite3 *db, const json_t *input, json_t *output UNUSED)
{
	int r = SQLITE_OK;
	json_t *event;
	size_t i;

	json_array_foreach(json_object_get(input, "events"), i, event) {
		json_object_set(event, "time_ms", json_object_get(input, "time_ms"));
		if (r == SQLITE_OK)
			r = sql_run(db, insert_event, event, NULL);
	}
	if (r != SQLITE_OK)
		return r;
	return sql_run(db, "DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - :kept",
		       input, NULL);
}

void event_log_add(struct store *store, const json_t *events, int64_t time_ms)
{
	json_t *input = json_pack("{sO sI si}", "events", events, "time_ms", (json_int_t)time_ms,
				  "kept", EVENTS_KEPT_MAX);

	store_write(store, insert_events, input);
	json_decref(input);
}

static int select_events(sqlite3 *db, const json_t *input, json_t *output)
{
	size_t limit = (size_t)json_get_int(input, "limit", 0);
	json_t *rows = json_array(), *events = json_array();
	int r = sql_run(db, select_latest, input, rows);
	size_t count = json_array_size(rows);

	for (size_t i = count < limit ? count : limit; i--;) {
		json_t *event = json_array_get(rows, i);

		json_put(event, "time", time_format(json_get_int(event, "time", 0)));
		json_array_append(events, event);
	}
	json_put(output, "truncated", count > limit || r == SQLITE_ROW ? json_true() : NULL);
	json_put(output, "events", events);
	json_decref(rows);
	return r == SQLITE_ROW ? SQLITE_OK : r;
}

struct store_read *event_log_read(struct store *store, const struct event_filter *filter)
{
	json_t *input = json_pack("{sI sI ss*}", "after", filter->after, "limit", filter->limit,
				  "pci_address", filter->pci_address);
	struct store_read *read;

	json_put(input, "since_ms",
		 filter->since_ms == INT64_MIN ? NULL : json_integer(filter->since_ms));
	read = store_read_new(store, select_events, input);
	json_decref(input);
	return read;
}
