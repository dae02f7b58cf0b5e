/* Tells from a file's first bytes and its name whether a check has any use for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A tar archive has its magic number at 257. */
#define FILE_HEAD_BYTES 264

enum file_type {
	FILE_OTHER,	    /* scripts, data, and whatever else is never loaded for a GPU */
	FILE_HOST,	    /* a 64-bit program or shared library */
	FILE_FOREIGN,	    /* an ELF file of another class or byte order */
	FILE_GPU_CODE,	    /* a code object or a bundle */
	FILE_KPACK,	    /* the GPU code of libraries that point to it */
	FILE_TENSILE_INDEX, /* see tensile.h */
	FILE_PYTORCH,	    /* see pytorch.h */
	FILE_ARCHIVE,	    /* zip or tar, or compressed data that may be a tar */
	FILE_PACKAGE,	    /* a container that we cannot look into */
};

/* @head has the file's first FILE_HEAD_BYTES, followed by zeros if the file is shorter. */
enum file_type file_type_of(const char *path, const char head[FILE_HEAD_BYTES]);

/* For a FILE_PACKAGE, what it is and how to open it. Otherwise NULL. */
const char *file_type_package(const char head[FILE_HEAD_BYTES]);
