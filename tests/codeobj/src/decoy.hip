#include "mini-hip.inc"
/* Container magics inside device data: a reader that searches for them goes wrong. */
__device__ char decoy[] = "CCOB\2\0\1\0 __CLANG_OFFLOAD_BUNDLE__\377\377\377\377\377\377\377\377";
extern "C" __global__ void read_decoy(char *p, int i) { *p = decoy[i]; }
