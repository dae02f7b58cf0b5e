/* Puts what happens on record: in the history, in the journal, and in the unit's status line. */
#pragma once

#include "daemon/inventory/survey.h"
#include "daemon/store/store.h"

struct recorder;

/* @saved is all that the store had kept, or NULL. */
struct recorder *recorder_new(struct store *store, const json_t *saved);
void recorder_free(struct recorder *recorder); /* accepts NULL */

/* For each new generation. @published is @survey's inventory with its problems. */
void recorder_note_generation(struct recorder *recorder, const struct survey *survey,
			      const struct inventory *published, const char *boot_id);

/* The user @uid has cleared @problem. Call it before the generation that lacks the problem. */
void recorder_note_cleared(struct recorder *recorder, const json_t *problem, uid_t uid);

/* Keeps a copy of health's memory in the store if it has changed, and finds that copy again. */
void recorder_back_up(struct recorder *recorder, const json_t *memory);
const json_t *recorder_find_backup(const json_t *saved);
