// A kernel faults around the unloading of a module, whose kernels can then no longer be named.
#include <cuda.h>

#include "device.h"

static void launch_from_a_module_and_unload_it(cudaStream_t stream) {
  static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry visitor() { ret; }\n";
  CUmodule module;
  CUfunction kernel;
  OK(cuModuleLoadData(&module, code));
  OK(cuModuleGetFunction(&kernel, module, "visitor"));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
  OK(cuModuleUnload(module));
}

CASE(suspect_of_an_unloaded_module) {
  cudaStream_t stream = new_stream();
  float *array = new_array(1, 0);
  launch_from_a_module_and_unload_it(stream);
  launch_wild_write(stream, array);
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorIllegalAddress);
}

CASE(loop_of_launches_then_an_unload_and_a_fault) {
  cudaStream_t stream = new_stream();
  float *array = new_array(1, 0);
  for (int i = 0; i < Doubling::kRepeats; i++) launch_fill(stream, array, 1, i);
  launch_from_a_module_and_unload_it(stream);
  launch_fill(stream, nullptr, 1, 0);
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorIllegalAddress);
}
