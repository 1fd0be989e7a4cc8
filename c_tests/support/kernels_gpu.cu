#include "kernels.h"

namespace kernels {

__global__ void fill(float *array, int count, float value) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) array[i] = value;
}

static __device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void gate(GateFlags *flags, int opening) {
  const unsigned long long deadline = nanoseconds() + GATE_TIMEOUT_SECONDS * 1000000000ull;
  while (flags->openings < opening && !flags->timed_out)
    if (nanoseconds() > deadline) flags->timed_out = 1;
}

__global__ void wild_write(float *array) { array[1ll << 40] = 1; }

}  // namespace kernels

void launch_fill(cudaStream_t stream, float *array, int count, float value) {
  kernels::fill<<<16, 256, 0, stream>>>(array, count, value);
}

void launch_gate(cudaStream_t stream, GateFlags *flags, int opening) {
  kernels::gate<<<1, 1, 0, stream>>>(flags, opening);
}

void launch_wild_write(cudaStream_t stream, float *array) { kernels::wild_write<<<1, 1, 0, stream>>>(array); }

const void *fill_kernel() { return reinterpret_cast<const void *>(kernels::fill); }

const void *wild_write_kernel() { return reinterpret_cast<const void *>(kernels::wild_write); }
