#include "daemon/health/memory.h"

#include "proto/util/error.h"
#include "proto/util/json.h"

#include <stdarg.h>
#include <stdio.h>

json_t *memory_new(const char *boot_id)
{
	return json_pack("{si so}", "version", MEMORY_VERSION, "boot_id", json_text(boot_id));
}

json_t *memory_part(json_t *parent, const char *key)
{
	json_t *part = json_object_get(parent, key);

	if (!json_is_object(part)) {
		part = json_object();
		json_put(parent, key, part);
	}
	return part;
}

json_t *memory_card(json_t *memory, const char *address)
{
	return memory_part(memory_part(memory, "cards"), address);
}

json_int_t memory_damage_count(const json_t *owner, const char *code)
{
	return json_get_int(json_object_get(json_object_get(owner, "damage"), code), "count", 0);
}

void memory_set_damage(json_t *owner, const char *code, json_int_t count, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	json_put(memory_part(owner, "damage"), code,
		 json_pack("{sI so}", "count", count, "message", json_text(message)));
}

json_int_t memory_note_counter(json_t *card, const char *name, json_int_t value)
{
	json_t *counters = memory_part(card, "counters");
	json_int_t last = json_get_int(counters, name, 0);
	/* No real count comes near this, and it keeps all sums of rises far from overflow. */
	json_int_t rise = value >= last ? value - last : value, rise_max = (json_int_t)1 << 40;

	if (value != last || !json_object_get(counters, name))
		json_put(counters, name, json_integer(value));
	return rise < rise_max ? rise : rise_max;
}

static const char *name_count(const json_t *block, const char *key, struct error *room)
{
	error_format(room, "%s %s", json_get_text(block, "block"), key);
	return room->message;
}

json_int_t memory_note_block(json_t *card, const json_t *block, const char *key)
{
	json_int_t value = json_get_int(block, key, -1);
	struct error room;

	return value < 0 ? 0 : memory_note_counter(card, name_count(block, key, &room), value);
}

bool memory_has_block(const json_t *card, const json_t *block, const char *key)
{
	struct error room;

	return json_object_get(json_object_get(card, "counters"), name_count(block, key, &room));
}

/* The entry stops changing once the count is reached, so the memory need not be saved again. */
bool memory_count_period(json_t *entry, json_int_t period, json_int_t needed)
{
	json_int_t periods = json_get_int(entry, "periods", 0);

	if (periods < needed && json_get_int(entry, "period", -1) != period) {
		json_put(entry, "periods", json_integer(++periods));
		json_put(entry, "period", json_integer(period));
	}
	return periods >= needed;
}
