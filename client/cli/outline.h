/* JSON as indented "key: value" lines, for --long. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* Adds a line with @title, then @object's members under it. Nothing if @object is NULL. */
void outline_add(struct buffer *out, const char *title, const json_t *object);

/* The same for each element of @list, with titles such as "GPU 3". */
void outline_add_list(struct buffer *out, const char *noun, const json_t *list);
