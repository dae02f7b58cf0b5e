/* Any text, reduced to a name that a scheduler accepts. Both functions return @out. */
#pragma once

/* Kubernetes' limit for a label's name and for its value. */
#define NAME_LENGTH_MAX 63

/* Alphanumerics, with "-", "_" and "." inside. Empty if @text has no alphanumeric. */
char *name_for_kubernetes(const char *text, char out[NAME_LENGTH_MAX + 1]);

/* [a-z][a-z0-9_]*, which is safe as a GRES type and in a constraint. Empty likewise. */
char *name_for_slurm(const char *text, char out[NAME_LENGTH_MAX + 1]);
