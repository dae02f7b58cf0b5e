/*
 * A file whose GPU code is to be judged. It is opened, preloaded for some GPUs, and then judged
 * from memory as often as needed. Different files can be used on different threads.
 */
#pragma once

#include "client/codeobj/judge/summary.h"

struct code_file;

/* Lists the code in a file's or memory's @input, whose bytes must last until it is preloaded. */
struct code_file *code_file_open_input(const struct input *input);
void code_file_close(struct code_file *file); /* accepts NULL */

/* Reads all that any ROCm could choose for these GPUs, and then lets go of the input. */
void code_file_preload(struct code_file *file, const struct target *gpus, size_t count);

/* The first failure to read, with its message in the binary, or 0. Such a file gets no verdict. */
int code_file_failure(const struct code_file *file);
struct binary *code_file_binary(struct code_file *file);

/* What each code object is chosen by, in the order of the binary's objects. */
const struct target *code_file_labels(const struct code_file *file);

/* NULL if the code object at @position was not preloaded. */
const struct summary *code_file_summary(const struct code_file *file, size_t position);

/*
 * Lends a preloaded kpack archive, or gives NULL if there is none at @path, which is absolute or
 * relative to the real folder of the file that is being judged.
 */
typedef struct code_file *kpack_opener(void *data, const char *path);

/* Without an opener, a file that uses kpack archives gets the verdict unknown. */
void code_file_set_opener(struct code_file *file, kpack_opener *opener, void *data);
bool code_file_has_opener(const struct code_file *file);
struct code_file *code_file_open_archive(const struct code_file *file, const char *path);
