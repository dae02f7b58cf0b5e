/* Access to the sysfs files of one physical GPU, which keeps track of the reads that fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A name that starts so is a file in the GPU's hwmon folder, whatever that folder's number is. */
#define HWMON "hwmon/"

struct sensor_files;

struct sensor_files *sensor_files_new(const char *pci_address);
void sensor_files_free(struct sensor_files *files);

/* Each pass over the files is made between these two. Opening forgets any earlier failure. */
void sensor_files_open(struct sensor_files *files);
void sensor_files_close(struct sensor_files *files);

/* The descriptor of the GPU's PCI folder, to which all names are relative, or a negative errno. */
int sensor_files_folder(const struct sensor_files *files);

/* These return the length, or a negative errno. */
int sensor_files_read_bytes(struct sensor_files *files, const char *name, void *bytes, size_t size);
int sensor_files_read_text(struct sensor_files *files, const char *name, char *text, size_t size);

/*
 * Sets *out only on success. Returns 0, a read's error, -EBADMSG for text that is no integer, or
 * -ERANGE for one that is not from @min to @max.
 */
int sensor_files_read_integer(struct sensor_files *files, const char *name, int64_t min,
			      int64_t max, int64_t *out);

/* Whether @error is one with which the driver says that the GPU has no such sensor. */
bool sensor_is_unsupported(int error);

/* A file that does not exist is no failure, and is not noted. */
void sensor_files_note_failure(struct sensor_files *files, const char *name, int error);

/* The most telling failure of this pass, or 0. *name is valid until the next pass. */
int sensor_files_failure(const struct sensor_files *files, const char **name);
