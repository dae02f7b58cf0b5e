/* Options that name GPUs, such as "--gpu 0,4-7 --gpu 0000:03:00.0". */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>

/*
 * Reads the @uses of the option called @name into a new array of indices and, if @addresses is set,
 * of PCI addresses. *out is NULL if the option was not given. Returns 0 or -EINVAL.
 */
int gpu_list_parse(const char *name, const json_t *uses, bool addresses, json_t **out,
		   struct error *err);

/* Sets the param "gpu" from the uses of --gpu, which must name exactly one if there are any. */
int gpu_list_put_one(json_t *params, const json_t *uses, bool addresses, struct error *err);
