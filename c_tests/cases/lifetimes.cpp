// Handles and streams that are gone, or never were.
#include <string.h>

#include "shared_handle.h"

// Freed memory that nothing has reused can still look like a live object.
static void reuse_freed_memory() {
  for (size_t bytes = 8; bytes <= 32768; bytes += bytes < 1024 ? 8 : 64)
    for (int i = 0; i < 8; i++) memset(malloc(bytes), 0x5a, bytes);
}

CASE(handle_used_after_destroy) {
  Gemm gemm;
  cublasHandle_t handle = new_handle();
  OK(cublasDestroy(handle));
  reuse_freed_memory();
  EXPECT(gemm.run(handle) == CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT(cublasSetStream(handle, nullptr) == CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT(cublasDestroy(handle) == CUBLAS_STATUS_NOT_INITIALIZED);
}

CASE(handle_destroyed_during_a_call) {
  SharedHandle shared;
  shared.choose_stream(shared.alice);
  shared.while_alice_computes([&] {
    OK(cublasDestroy(shared.handle));
    reuse_freed_memory();
  });
  shared.alice.run([&] { EXPECT(shared.alice.gemm.run(shared.handle) == CUBLAS_STATUS_NOT_INITIALIZED); });
}

CASE(handle_never_created) {
  Gemm gemm;
  OK(gemm.run(new_handle()));
  EXPECT(gemm.run(reinterpret_cast<cublasHandle_t>(0xbad0)) == CUBLAS_STATUS_NOT_INITIALIZED);
}

// New objects come back at the addresses of old ones.
CASE(handles_and_streams_replaced) {
  Gemm gemm;
  for (int input = 2; input < 10; input++) {
    cublasHandle_t handle;
    Thread([&] { handle = new_handle(); }).join();
    for (int i = 0; i < 100; i++) {
      cudaStream_t stream = new_stream();
      OK(cublasSetStream(handle, stream));
      EXPECT(computes(handle, gemm, stream, input + i));
      OK(cudaStreamDestroy(stream));
    }
    OK(cublasDestroy(handle));
  }
}

CASE(stream_destroyed_under_its_handle) {
  Gemm gemm(4);
  cublasHandle_t handle = new_handle();
  cudaStream_t stream = new_stream();
  OK(cublasSetStream(handle, stream));
  OK(cudaStreamDestroy(stream));
  reuse_freed_memory();
  OK(gemm.run(handle));
  EXPECT(gemm.gives(cudaStreamLegacy, 4));
}

// Noting a static runtime's caller is slow, so the shim pauses it; a long run must not lose it for good.
CASE(stream_destroyed_after_thousands_of_others) {
  for (int i = 0; i < 1500; i++) OK(cudaStreamDestroy(new_stream()));
  sleep_ms(kPatienceMs);
  cudaStream_t stream = new_stream();
  OK(cudaStreamDestroy(stream));
  EXPECT(cudaStreamSynchronize(stream) != cudaSuccess);
}

CASE(stream_used_after_destroy) {
  cudaEvent_t event = new_event();
  cudaStream_t stream = new_stream();
  OK(cudaStreamDestroy(stream));
  reuse_freed_memory();
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorInvalidResourceHandle);
  EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  EXPECT(cudaEventRecord(event, stream) == cudaErrorInvalidResourceHandle);
  EXPECT(cudaStreamDestroy(stream) == cudaErrorInvalidResourceHandle);
}

CASE(stream_destroyed_with_work_in_flight) {
  Gemm gemm;
  Gate gate;
  cublasHandle_t handle = new_handle();
  cudaStream_t stream = new_stream();
  OK(cublasSetStream(handle, stream));
  EXPECT(computes(handle, gemm, stream, 2));
  gate.close(stream);
  gemm.load(stream, 3);
  OK(gemm.run(handle));
  OK(cudaStreamDestroy(stream));
  gate.open();
  OK(cudaDeviceSynchronize());
  EXPECT(gemm.gives(cudaStreamLegacy, 3));
}

static void use_and_reset(cublasHandle_t handle) {
  Gemm gemm(1, DEEP_SIDE, DEEP_DEPTH);
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
  OK(cudaDeviceReset());
}

CASE(handle_used_after_reset) {
  cublasHandle_t handle = new_handle();
  OK(cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED));
  use_and_reset(handle);
  Gemm gemm(1, DEEP_SIDE, DEEP_DEPTH);
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 3));
  cublasAtomicsMode_t mode;
  OK(cublasGetAtomicsMode(handle, &mode));
  EXPECT(mode == CUBLAS_ATOMICS_ALLOWED);
  OK(cublasDestroy(handle));
}

CASE(new_handle_after_reset) {
  use_and_reset(new_handle());
  Gemm gemm;
  cublasHandle_t handle = new_handle();
  cudaStream_t stream = new_stream();
  OK(cublasSetStream(handle, stream));
  EXPECT(computes(handle, gemm, stream, 3));
}
