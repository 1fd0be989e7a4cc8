// Programs that make many handles: abandoned, pooled, or one for each call.
#include "settings.h"
#include "shared_handle.h"

static constexpr int kMany = 56;

static size_t free_memory() {
  size_t free, total;
  OK(cudaMemGetInfo(&free, &total));
  return free;
}

CASE(handles_abandoned) {
  Gemm gemm;
  for (int i = 0; i < kMany; i++)
    Thread([&] { EXPECT(computes(new_handle(), gemm, cudaStreamLegacy, i)); }).join();
}

CASE(handles_abandoned_unused) {
  for (int i = 0; i < kMany; i++) Thread([] { new_handle(); }).join();
}

CASE(handles_abandoned_before_a_reset) {
  handles_abandoned();
  OK(cudaDeviceReset());
}

CASE(handles_pooled) {
  Gemm gemm;
  std::vector<cublasHandle_t> pool;
  for (int i = 0; i < kMany; i++) pool.push_back(new_handle());
  for (int i = 0; i < 5 * kMany; i++) EXPECT(computes(pool[i % kMany], gemm, cudaStreamLegacy, i));
}

static void churn(Gemm gemm = Gemm()) {
  for (int i = 0; i < kMany; i++) {
    cublasHandle_t handle = new_handle();
    EXPECT(computes(handle, gemm, cudaStreamLegacy, i));
    OK(cublasDestroy(handle));
  }
}

// While it is being filled, the first handles of such a pool look left behind.
CASE(large_pool_tried_as_it_is_filled) {
  constexpr size_t kHandles = 192, kHandleBytes = 64 << 20;
  SKIP_UNLESS(free_memory() > 2 * kHandles * kHandleBytes);
  Gemm gemm;
  std::vector<cublasHandle_t> pool;
  for (size_t i = 0; i < kHandles; i++) {
    pool.push_back(new_handle());
    EXPECT(computes(pool.back(), gemm, cudaStreamLegacy, i));
  }
  for (cublasHandle_t handle : pool) EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
}

// Handles that come and go do not age a pool.
CASE(pool_idles_while_other_handles_churn) {
  Gemm gemm;
  std::vector<cublasHandle_t> pool;
  for (int i = 0; i < kMany; i++) pool.push_back(new_handle());
  for (cublasHandle_t handle : pool) EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
  churn();
}

CASE(recycled_handles_look_new) {
  cublasHandle_t untouched = new_handle();
  cudaStream_t stream = new_stream();
  Gemm gemm(1, DEEP_SIDE, DEEP_DEPTH);
  char *workspace = new_workspace();
  for (int i = 0; i < kMany; i++) {
    cublasHandle_t handle = new_handle();
    EXPECT(stream_of(handle) == nullptr);
    for (const Setting &setting : all_settings()) EXPECT(setting.get(handle) == setting.get(untouched));
    // A workspace left over from the last round would be written to.
    float *canary = reinterpret_cast<float *>(workspace);
    launch_fill(cudaStreamLegacy, canary, 1, -1);
    EXPECT(computes(handle, gemm, cudaStreamLegacy, i));
    EXPECT(read_device(canary) == -1);

    OK(cublasSetStream(handle, stream));
    OK(cublasSetWorkspace(handle, workspace, kWorkspaceBytes));
    for (const Setting &setting : all_settings()) OK(setting.set(handle, setting.unusual));
    OK(cublasDestroy(handle));
  }
}

CASE(recycling_destroy_waits_for_the_device) {
  churn();
  Gate gate;
  Actor destroyer;
  cublasHandle_t handle = new_handle();
  gate.close(new_stream());
  destroyer.start([&] { OK(cublasDestroy(handle)); });
  EXPECT(!destroyer.finishes_soon());
  gate.open();
}

CASE(recycling_across_a_reset) {
  churn();
  OK(cudaDeviceReset());
  churn();
}

#ifndef CUWARDEN_GPU
#include <sim.h>

CASE(recycled_handles_give_way_to_an_allocation) {
  simSetFreeMemory(256 << 20);
  churn();
  new_workspace(250 << 20);
}

// On a GPU, other processes change the figure.
CASE(recycled_handles_count_as_free_memory) {
  Gemm gemm;
  const size_t before = free_memory();
  churn(gemm);
  EXPECT(free_memory() == before);
}
#endif
