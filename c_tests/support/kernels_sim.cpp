#include <sim.h>

#include <chrono>

#include "kernels.h"
#include "threads.h"

namespace {

template <class T> T argument(void **arguments, int index) { return *static_cast<T *>(arguments[index]); }

int fill(void **arguments) {
  auto array = static_cast<float *>(simDevicePointer(argument<float *>(arguments, 0)));
  if (!array) return cudaErrorIllegalAddress;
  const int count = argument<int>(arguments, 1);
  const float value = argument<float>(arguments, 2);
  for (int i = 0; i < count; i++) array[i] = value;
  return cudaSuccess;
}

int gate(void **arguments) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(GATE_TIMEOUT_SECONDS);
  auto flags = argument<GateFlags *>(arguments, 0);
  wait_until([&] {
    if (Clock::now() > deadline) flags->timed_out = 1;
    return flags->openings >= argument<int>(arguments, 1) || flags->timed_out;
  });
  return cudaSuccess;
}

int wild_write(void **) { return cudaErrorIllegalAddress; }

using Body = int (*)(void **);

template <class... Arguments> void register_kernel(Body body, const char *mangled_name) {
  static const size_t sizes[] = {sizeof(Arguments)...};
  simRegisterKernel(reinterpret_cast<const void *>(body), mangled_name, body, sizes, sizeof...(Arguments));
}

// Before main, as nvcc's code does it.
const struct Registration {
  Registration() {
    register_kernel<float *, int, float>(fill, "_ZN7kernels4fillEPfif");
    register_kernel<GateFlags *, int>(gate, "_ZN7kernels4gateEP9GateFlagsi");
    register_kernel<float *>(wild_write, "_ZN7kernels10wild_writeEPf");
  }
} registration;

template <class... Arguments> void launch(Body body, cudaStream_t stream, Arguments... arguments) {
  void *addresses[] = {&arguments...};
  cudaLaunchKernel(reinterpret_cast<const void *>(body), 1, 1, addresses, 0, stream);
}

}  // namespace

void launch_fill(cudaStream_t stream, float *array, int count, float value) {
  launch(fill, stream, array, count, value);
}

void launch_gate(cudaStream_t stream, GateFlags *flags, int opening) { launch(gate, stream, flags, opening); }

void launch_wild_write(cudaStream_t stream, float *array) { launch(wild_write, stream, array); }

const void *fill_kernel() { return reinterpret_cast<const void *>(fill); }

const void *wild_write_kernel() { return reinterpret_cast<const void *>(wild_write); }
