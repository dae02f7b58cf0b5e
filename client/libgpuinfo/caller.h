#pragma once

#include <jansson.h>

/* Makes the "caller" param, which gpuinfo_caller_describe() gives as text. */
int gpuinfo_caller_new(json_t **out);
