/* What a program or library asks of the dynamic loader. */
#pragma once

#include "client/codeobj/reader/input.h"

#include <jansson.h>

/* Spack writes search paths of tens of KiB. This is for all of a file's strings together. */
#define DYNAMIC_TEXT_MAX MIB

/* A string that the file does not have is NULL. */
struct dynamic {
	uint16_t machine;
	bool has_sections;
	bool is_program;      /* it names an interpreter */
	bool no_default_path; /* linked with -z nodefaultlib */
	char *soname, *rpath, *runpath;
	struct buffer needed; /* names that each end with a NUL, the interpreter first */
	/* Pairs of such strings: the name of a library, and a symbol version that it must have. */
	struct buffer needed_versions;
	json_t *versions; /* the set of the symbol versions that it has; NULL if it has none */
};

/* @span is a 64-bit little-endian ELF file. dynamic_free() follows even a failure. */
int dynamic_read(struct dynamic *dynamic, struct span span);
void dynamic_free(struct dynamic *dynamic);
