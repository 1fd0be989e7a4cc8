#include "device.h"

cublasHandle_t new_handle() {
  cublasHandle_t handle;
  OK(cublasCreate(&handle));
  return handle;
}

cudaStream_t new_stream(unsigned flags) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event;
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

float *new_array(int count, float value) {
  float *array;
  OK(cudaMalloc(&array, count * sizeof(float)));
  launch_fill(cudaStreamLegacy, array, count, value);
  OK(cudaStreamSynchronize(cudaStreamLegacy));
  return array;
}

float read_device(const float *address) {
  float value;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

bool device_reads_pageable_memory() {
  int reads;
  OK(cudaDeviceGetAttribute(&reads, cudaDevAttrPageableMemoryAccess, 0));
  return reads;
}

char *new_workspace(size_t bytes) {
  char *workspace;
  OK(cudaMalloc(&workspace, bytes));
  return workspace;
}

void limit_memory_pool() {
  // The simulator's pool always acts as a full one.
#ifdef CUWARDEN_GPU
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.maxSize = kWorkspaceBytes;
  cudaMemPool_t pool;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaDeviceSetMemPool(0, pool));
#endif
}

Gate::Gate() {
  OK(cudaHostAlloc(&flags_, sizeof *flags_, cudaHostAllocMapped));
  flags_->openings = 0;
  flags_->timed_out = 0;
  launch_gate(cudaStreamLegacy, flags_, 0);
  OK(cudaStreamSynchronize(cudaStreamLegacy));
}

void Gate::close(cudaStream_t stream) { launch_gate(stream, flags_, flags_->openings + 1); }

void Gate::open() {
  REQUIRE(!flags_->timed_out);
  flags_->openings = flags_->openings + 1;
}

void Signal::wait() const {
  wait_until([&] { return is_set_.load(); });
}

void Signal::hold(cudaStream_t stream) {
  OK(cudaLaunchHostFunc(stream, [](void *signal) { static_cast<Signal *>(signal)->wait(); }, this));
}

void Signal::set_after(cudaStream_t stream) {
  OK(cudaLaunchHostFunc(stream, [](void *signal) { static_cast<Signal *>(signal)->set(); }, this));
}

Gemm::Gemm(float input, int side, int depth)
    : side_(side),
      depth_(depth),
      a_(new_array(side * depth, input)),
      b_(new_array(side * depth, 1)),
      c_(new_array(side * side, 0)) {
  OK(cudaMallocHost(&copy_, side * side * sizeof(float)));
}

void Gemm::load(cudaStream_t stream, float input) { launch_fill(stream, a_, side_ * depth_, input); }

cublasStatus_t Gemm::run(cublasHandle_t handle, float beta) {
  const float alpha = 1;
  return run_with(handle, &alpha, &beta);
}

cublasStatus_t Gemm::run_with(cublasHandle_t handle, const float *alpha, const float *beta) {
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side_, side_, depth_, alpha, a_, side_, b_, depth_, beta, c_,
                     side_);
}

bool Gemm::gives(cudaStream_t stream, float input) {
  fetch(stream);
  OK(cudaStreamSynchronize(stream));
  return fetched_result_is_for(input);
}

void Gemm::fetch(cudaStream_t stream) {
  OK(cudaMemcpyAsync(copy_, c_, side_ * side_ * sizeof(float), cudaMemcpyDeviceToHost, stream));
}

bool Gemm::fetched_result_is_for(float input) const {
  const int count = side_ * side_;
  int right = 0;
  for (int i = 0; i < count; i++) right += copy_[i] == input * depth_;
  return right == count;
}

bool computes(cublasHandle_t handle, Gemm &gemm, cudaStream_t stream, float input) {
  gemm.load(stream, input);
  OK(gemm.run(handle));
  return gemm.gives(stream, input);
}

cublasStatus_t Dot::run_into(cublasHandle_t handle, float *result) {
  return cublasSdot(handle, kLength, ones_, 1, ones_, 1, result);
}

bool Dot::is_right(cublasHandle_t handle) {
  float result = 0;
  OK(run_into(handle, &result));
  return result == kLength;
}

cublasStatus_t Doubling::once() { return cublasSscal(handle, 1, factor, number, 1); }

void Doubling::loop() {
  for (int i = 0; i < kRepeats; i++) OK(once());
}

cudaError_t launch_configured(cudaStream_t stream, const void *kernel, float *array, cudaLaunchAttribute *attributes,
                              unsigned attribute_count) {
  int count = 1;
  float value = 1;
  void *arguments[] = {&array, &count, &value};
  const cudaLaunchConfig_t config = {1, 1, 0, stream, attributes, attribute_count};
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphDestroy(graph));
  return executable;
}

static cudaGraphExec_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph;
  OK(cudaStreamEndCapture(stream, &graph));
  return instantiate(graph);
}

cudaGraphExec_t graph_of(const std::function<void(cudaStream_t)> &queue) {
  cudaStream_t stream = new_stream();
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue(stream);
  return end_capture(stream);
}

cudaGraphExec_t graph_of_one_kernel() {
  float *array = new_array(1, 0);
  return graph_of([&](cudaStream_t in) { launch_fill(in, array, 1, 1); });
}

cudaGraphExec_t end_capture_and_launch(cudaStream_t stream) {
  cudaGraphExec_t executable = end_capture(stream);
  OK(cudaGraphLaunch(executable, stream));
  return executable;
}
