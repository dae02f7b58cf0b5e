/* Takes out of a text what would identify a person, a host or a card. */
#pragma once

#include <jansson.h>

/*
 * Returns @text as a new JSON string in which:
 *  - @operand, the absolute path that the user gave, has become PATH, unless it is NULL;
 *  - a path outside the system's own folders has only its last part, and not even that if it has
 *    the user's or the host's name in it or is someone's home;
 *  - a GPU's UUID, which is its serial number on some cards, has lost its digits.
 */
json_t *redact(const char *text, const char *operand);
