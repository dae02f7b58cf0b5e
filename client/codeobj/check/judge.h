/* The verdict on a whole binary, for one GPU and for a host. */
#pragma once

#include "client/codeobj/check/subject.h"
#include "proto/rocm/match.h"

/* Writes the members that do not depend on which GPU of its kind this is. */
enum verdict judge_gpu(struct subject *subject, const struct view *view, const struct view_gpu *gpu,
		       struct buffer *out);

/* Writes the members of a host's entry, but for its hostnames. */
enum verdict judge_host(struct subject *subject, const struct view *view, struct buffer *out);

/* Whether two GPUs, under the same runtime, get the same from judge_gpu() for any binary. */
bool judge_same_kind(const struct view_gpu *a, const struct view_gpu *b);

/* Whether both objects lack @key or have the same value for it. */
bool same_member(const json_t *a, const json_t *b, const char *key);
