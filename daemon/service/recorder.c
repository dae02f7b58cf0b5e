#include "daemon/service/recorder.h"

#include "daemon/health/events.h"
#include "daemon/store/event-log.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/systemd.h"
#include "proto/util/times.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

/* The names under which the store keeps these. */
#define SAVED_RECORD "last seen"
#define SAVED_MEMORY "health"

struct recorder {
	struct store *store;
	json_t *record; /* see events.h */
	json_int_t backup_serial;
};

struct recorder *recorder_new(struct store *store, const json_t *saved)
{
	const json_t *record = json_object_get(saved, SAVED_RECORD);
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->store = store;
	recorder->record = json_is_object(record) ? json_deep_copy(record) : json_object();
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	json_decref(recorder->record);
	free(recorder);
}

static void log_event(const json_t *event)
{
	const char *code = json_get_text(event, "code"), *message = json_get_text(event, "message");
	json_t *fields = json_copy((json_t *)event);

	json_object_del(fields, "message");
	if (json_is(event, "kind", "problem_began"))
		systemd_log(problem_is_error(event) ? LOG_ERR : LOG_WARNING, fields, "%s: %s", code,
			    message);
	else if (json_is(event, "kind", "problem_ended"))
		systemd_log(LOG_NOTICE, fields, "%s has ended; it was: %s", code, message);
	else if (json_is(event, "kind", "problem_cleared"))
		systemd_log(LOG_NOTICE, fields, "%s was cleared by uid %lld; it was: %s", code,
			    json_get_int(event, "uid", 0), message);
	else
		systemd_log(LOG_NOTICE, fields, "%s: %s", json_get_text(event, "kind"), message);
	json_decref(fields);
}

/* Takes @events' reference. The store commits them together with the record that they led to. */
static void record_events(struct recorder *recorder, json_t *events)
{
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event)
		log_event(event);
	if (json_array_size(events))
		event_log_add(recorder->store, events, time_now_ms());
	store_save(recorder->store, SAVED_RECORD, recorder->record);
	json_decref(events);
}

static void report_status(const struct inventory *inventory)
{
	const json_t *first = json_array_get(inventory->problems, 0);
	struct error status;
	size_t usable = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++)
		usable += inventory->gpus[i].usable;
	error_format(&status, "%zu of %zu GPUs usable%s%s", usable, inventory->gpu_count,
		     first ? "; " : "", first ? json_get_text(first, "code") : "");
	log_info("generation %lld: %s", json_get_int(inventory->json, "generation", 0),
		 status.message);
	sd_notifyf(0, "STATUS=%s", status.message);
}

void recorder_note_generation(struct recorder *recorder, const struct survey *survey,
			      const struct inventory *published, const char *boot_id)
{
	json_t *events = json_array();

	report_status(published);
	events_find(recorder->record, survey, published->problems, boot_id, events);
	record_events(recorder, events);
}

void recorder_note_cleared(struct recorder *recorder, const json_t *problem, uid_t uid)
{
	json_t *events = json_array();

	events_add_cleared(recorder->record, problem, uid, events);
	record_events(recorder, events);
}

void recorder_back_up(struct recorder *recorder, const json_t *memory)
{
	json_int_t serial = json_get_int(memory, "serial", 0);

	if (serial != recorder->backup_serial)
		store_save(recorder->store, SAVED_MEMORY, memory);
	recorder->backup_serial = serial;
}

const json_t *recorder_find_backup(const json_t *saved)
{
	return json_object_get(saved, SAVED_MEMORY);
}
