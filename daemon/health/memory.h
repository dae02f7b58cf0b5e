/*
 * All that health remembers since the node booted. It is one JSON object, so that it can be saved
 * and compared as it is:
 *
 *	version, boot_id, serial	for the state file
 *	damage				the node's own, as a card's below
 *	since				when each standing problem began, by problem_identify()
 *	cards				by PCI address:
 *		expected		it has had a KFD node, and its loss has not been accepted
 *		expected_on_bus		it has been on the bus; false once its loss is accepted
 *		missing_since_ms	it is on the bus without a node, by the monotonic clock
 *		has_answered		its sensors have been read at least once
 *		hot_sensor		the label of the one that is past its limit
 *		counters		the last value of each of the driver's counters
 *		damage			by code: count, message
 *		conditions		by code: periods (in a row), period, stands, message
 *		rates			by code: level, period
 *		peers			the cards to which it has had an XGMI link
 *		coredump		the last that a reset left
 *
 * A later release must be able to read this, so members are only ever added.
 */
#pragma once

#include "proto/util/macros.h"

#include <jansson.h>
#include <stdbool.h>

#define MEMORY_VERSION 1

json_t *memory_new(const char *boot_id);

/* The object under @key, which is made if need be. Borrowed. */
json_t *memory_part(json_t *parent, const char *key);
json_t *memory_card(json_t *memory, const char *address);

/* @owner is a card, or the whole memory. The count is 0 if no such damage stands. */
json_int_t memory_damage_count(const json_t *owner, const char *code);
void memory_set_damage(json_t *owner, const char *code, json_int_t count, const char *format, ...)
	PRINTF(4);

/* How far a counter has risen since it was last noted. One that has fallen began again at 0. */
json_int_t memory_note_counter(json_t *card, const char *name, json_int_t value);

/* The same for the count @key of an ECC @block of the readings, which may lack it. */
json_int_t memory_note_block(json_t *card, const json_t *block, const char *key);
bool memory_has_block(const json_t *card, const json_t *block, const char *key);

/*
 * Counts @period in an @entry that follows something over periods in a row, but never twice, and
 * says whether that has lasted for @needed of them.
 */
bool memory_count_period(json_t *entry, json_int_t period, json_int_t needed);
