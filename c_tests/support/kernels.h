/* The few kernels that the programs launch: kernels_gpu.cu on a GPU, kernels_sim.cpp on the simulator.
 * Each launch leaves its status for cudaGetLastError, as <<<>>> does. */
#pragma once
#include <cuda_runtime.h>

/* A GEMM of this shape keeps partial sums in its workspace, and can't survive sharing it. */
#ifdef CUWARDEN_GPU
enum { DEEP_SIDE = 256, DEEP_DEPTH = 4714 };
#else
enum { DEEP_SIDE = 16, DEEP_DEPTH = 4714 };
#endif

enum { GATE_TIMEOUT_SECONDS = 10 };

/* Lives in pinned memory. */
struct GateFlags {
  volatile int openings;
  volatile int timed_out;
};

#ifdef __cplusplus
extern "C" {
#endif
void launch_fill(cudaStream_t stream, float *array, int count, float value);
/* Spins until flags->openings reaches `opening`. */
void launch_gate(cudaStream_t stream, struct GateFlags *flags, int opening);
void launch_wild_write(cudaStream_t stream, float *array);
/* For the runtime's functions that take a kernel. */
const void *fill_kernel(void);
const void *wild_write_kernel(void);
#ifdef __cplusplus
}
#endif
