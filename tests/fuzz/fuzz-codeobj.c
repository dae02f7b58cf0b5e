/* Whole files: every container, and the ELF inside. */
#include "codeobj-read.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_everything(data, size);
	return 0;
}
