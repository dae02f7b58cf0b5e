#include "mini-hip.inc"
extern "C" __global__ void fill_a(int *p, int v) { p[__builtin_amdgcn_workitem_id_x()] = v; }
