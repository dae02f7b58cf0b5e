/*
 * The programs stop when memory runs out: JSON that silently lacks a member
 * would be a wrong answer. libgpuinfo returns -ENOMEM and uses none of this.
 */
#pragma once

#include <stddef.h>

/* Extends the rule to jansson. Call it first in main(). */
void alloc_init(void);

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t len) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
