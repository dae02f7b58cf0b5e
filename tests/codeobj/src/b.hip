#include "mini-hip.inc"
template <typename T> __global__ void scale_b(T *p, T k) { p[__builtin_amdgcn_workitem_id_x()] *= k; }
template __global__ void scale_b<float>(float *, float);
template __global__ void scale_b<int>(int *, int);
