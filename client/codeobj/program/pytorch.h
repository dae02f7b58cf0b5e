/* torch/version.py, which says what a PyTorch was built for. */
#pragma once

#include <stdbool.h>

/* A value that is None or is not assigned is empty. */
struct pytorch {
	bool assigns_hip; /* so that an empty @hip means a build without ROCm */
	char version[64], hip[64], cuda[64];
};

void pytorch_parse(const char *text, struct pytorch *out);
