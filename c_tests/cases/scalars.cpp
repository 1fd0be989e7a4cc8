// Where alpha, beta and results live, against what the pointer mode says.
#include "shared_handle.h"

CASE(stack_scalars_in_device_mode) {
  SKIP_UNLESS(!device_reads_pageable_memory());
  cublasHandle_t handle = new_handle();
  Gemm gemm;
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
  cublasPointerMode_t mode;
  OK(cublasGetPointerMode(handle, &mode));
  EXPECT(mode == CUBLAS_POINTER_MODE_DEVICE);
}

CASE(device_scalars_in_host_mode) {
  cublasHandle_t handle = new_handle();
  Gemm gemm;
  OK(gemm.run_with(handle, new_array(1, 3), new_array(1, 0)));
  EXPECT(gemm.gives(cudaStreamLegacy, 3));
  float *result = new_array(1, 0);
  OK(Dot().run_into(handle, result));
  EXPECT(read_device(result) == Dot::kLength);
}

// Host mode reads a scalar during the call and device mode when the kernel runs, so a flip shows.
static void expect_read_as_each_mode_says(float *alpha_and_beta) {
  float &alpha = alpha_and_beta[0], &beta = alpha_and_beta[1];
  cublasHandle_t handle = new_handle();
  cudaStream_t stream = new_stream();
  Gemm gemm;
  Gate gate;
  OK(cublasSetStream(handle, stream));
  for (cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE}) {
    OK(cublasSetPointerMode(handle, mode));
    alpha = 2, beta = 0;
    OK(gemm.run_with(handle, &alpha, &beta));
    EXPECT(gemm.gives(stream, 2));
    gate.close(stream);
    launch_fill(stream, &alpha, 1, 3);
    OK(gemm.run_with(handle, &alpha, &beta));
    gate.open();
    EXPECT(gemm.gives(stream, mode == CUBLAS_POINTER_MODE_HOST ? 2 : 3));
  }
}

CASE(pinned_and_managed_scalars_suit_both_modes) {
  float *pinned, *managed;
  OK(cudaMallocHost(&pinned, 2 * sizeof(float)));
  OK(cudaMallocManaged(&managed, 2 * sizeof(float)));
  expect_read_as_each_mode_says(pinned);
  expect_read_as_each_mode_says(managed);
}

CASE(pointer_mode_replaced_before_each_use) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  float *on_device = new_array(1, 0);
  for (int round = 0; round < 4; round++) {
    alice.run([&] { OK(cublasSetPointerMode(shared.handle, CUBLAS_POINTER_MODE_DEVICE)); });
    bob.run([&] { OK(cublasSetPointerMode(shared.handle, CUBLAS_POINTER_MODE_HOST)); });
    alice.run([&] { OK(alice.gemm.run_with(shared.handle, on_device, on_device)); });
    bob.run([&] { EXPECT(bob.dot.is_right(shared.handle)); });
    EXPECT(alice.gemm.gives(cudaStreamLegacy, 0));
  }
}
