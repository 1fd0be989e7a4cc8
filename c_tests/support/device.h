// Device work with known answers. Nothing here is ever freed: cudaFree would synchronize.
#pragma once
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "case.h"
#include "kernels.h"
#include "threads.h"

cublasHandle_t new_handle();
cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking);
cudaEvent_t new_event();
float *new_array(int count, float value);
float read_device(const float *address);
bool device_reads_pageable_memory();

constexpr size_t kWorkspaceBytes = 32 << 20;
char *new_workspace(size_t bytes = kWorkspaceBytes);
// Leaves cudaMallocAsync room for one workspace. Only a full pool hands memory on before its stream has freed it.
void limit_memory_pool();

// Keeps work in flight for as long as a case needs. Run each routine once before closing a gate:
// loading a kernel waits for the device.
class Gate {
 public:
  Gate();
  void close(cudaStream_t stream);
  // Releases every stream that it holds.
  void open();

 private:
  GateFlags *flags_;
};

// A flag on the host that streams wait for or set, through host functions. It must outlive their work.
class Signal {
 public:
  void set() { is_set_ = true; }
  void clear() { is_set_ = false; }
  void wait() const;
  void hold(cudaStream_t stream);
  void set_after(cudaStream_t stream);

 private:
  std::atomic<bool> is_set_{false};
};

// A square product of a constant matrix and a matrix of ones.
class Gemm {
 public:
  explicit Gemm(float input = 1, int side = 32, int depth = 32);
  void load(cudaStream_t stream, float input);
  cublasStatus_t run(cublasHandle_t handle, float beta = 0);
  cublasStatus_t run_with(cublasHandle_t handle, const float *alpha, const float *beta);
  // Whether, after the work now in `stream`, the result is the one for `input`.
  bool gives(cudaStream_t stream, float input);
  // The two halves of that, for a caller that does its own waiting in between.
  void fetch(cudaStream_t stream);
  bool fetched_result_is_for(float input) const;

 private:
  int side_, depth_;
  float *a_, *b_, *c_, *copy_;
};

// Loads, runs and checks a product on the stream that the handle should be on.
bool computes(cublasHandle_t handle, Gemm &gemm, cudaStream_t stream, float input);

// A dot product that returns to the host, and so stays inside cuBLAS until its stream has drained.
class Dot {
 public:
  static constexpr int kLength = 1024;
  // The right result is kLength.
  cublasStatus_t run_into(cublasHandle_t handle, float *result);
  bool is_right(cublasHandle_t handle);

 private:
  float *ones_ = new_array(kLength, 1);
};

// Doubles a number, always by the same call from the same line. Only `result` synchronizes.
struct Doubling {
  static constexpr int kRepeats = 16;
  static constexpr float kAfterLoop = 1 << kRepeats;
  cublasStatus_t once();
  void loop();
  float result() const { return read_device(number); }

  cublasHandle_t handle = new_handle();
  float *number = new_array(1, 1);
  const float *factor = &kTwo;

 private:
  static constexpr float kTwo = 2;
};

// Through cudaLaunchKernelExC, with the arguments that make the fill kernel set array[0] to 1.
cudaError_t launch_configured(cudaStream_t stream, const void *kernel, float *array,
                              cudaLaunchAttribute *attributes = nullptr, unsigned attribute_count = 0);

// Destroys `graph`.
cudaGraphExec_t instantiate(cudaGraph_t graph);
// What `queue` gives to a stream, as a graph.
cudaGraphExec_t graph_of(const std::function<void(cudaStream_t)> &queue);
cudaGraphExec_t graph_of_one_kernel();
// Ends the capture on `stream`, and launches the graph there.
cudaGraphExec_t end_capture_and_launch(cudaStream_t stream);
