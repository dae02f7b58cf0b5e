/* The files that have been read. Each is read once, however many names and programs lead to it. */
#pragma once

#include "client/codeobj/program/file.h"
#include "client/codeobj/program/progress.h"
#include "client/codeobj/program/tree.h"

struct catalog;

/* @gpus is a buffer of struct target: all that code will be judged for. It is not copied. */
struct catalog *catalog_new(const struct buffer *gpus);

/* Also frees the tree and every file. */
void catalog_free(struct catalog *catalog);

struct tree *catalog_tree(const struct catalog *catalog);

/* Counts the files in @progress from now on, or nowhere if that is NULL. */
void catalog_report_to(struct catalog *catalog, struct progress *progress);

/* Sets and returns entry->file. A file that cannot be read is a damaged one. */
struct file *catalog_read(struct catalog *catalog, struct tree_entry *entry);

/* The same for a buffer of entries, on all cores. */
void catalog_read_all(struct catalog *catalog, const struct buffer *entries);

/* Reads @path as a binary whatever it seems to be, which gives the reason if it is none. */
struct file *catalog_read_as_binary(struct catalog *catalog, const char *path);

/* Turns the entry of a FILE_ARCHIVE into a folder of its members. Its file may become damaged. */
void catalog_open_archive(struct catalog *catalog, struct tree_entry *archive);

/* Whether the first processor in @name is that of one of the GPUs. */
bool catalog_has_gpu_for(const struct catalog *catalog, const char *name);

/* False for those of Tensile's files that are for none of the GPUs. They are never read. */
bool catalog_wants(const struct catalog *catalog, const char *name);
