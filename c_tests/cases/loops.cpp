// A loop of identical calls, which the shim lets skip its rules; then one event; then the same line again.
// Nothing else in between may create or destroy a handle or a stream, as that alone would bring the rules back.
#include "shared_handle.h"

static void set_stream(cublasHandle_t handle, cudaStream_t stream) { OK(cublasSetStream(handle, stream)); }

static void loop_with_a_setter(Doubling &doubling, cudaStream_t stream) {
  for (int i = 0; i < Doubling::kRepeats; i++) {
    set_stream(doubling.handle, stream);
    OK(doubling.once());
  }
}

static void loop_of_launches(cudaStream_t stream, float *array) {
  for (int i = 0; i < Doubling::kRepeats; i++) launch_fill(stream, array, 1, i);
  OK(cudaGetLastError());
}

CASE(loop_then_stream_destroyed) {
  Doubling doubling;
  cudaStream_t stream = new_stream();
  set_stream(doubling.handle, stream);
  doubling.loop();
  OK(cudaStreamDestroy(stream));
  OK(doubling.once());
  EXPECT(doubling.result() == 2 * Doubling::kAfterLoop);
}

CASE(loop_of_launches_then_stream_destroyed) {
  cudaStream_t stream = new_stream();
  float *array = new_array(1, 0);
  loop_of_launches(stream, array);
  OK(cudaStreamDestroy(stream));
  launch_fill(stream, array, 1, -1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  EXPECT(read_device(array) == Doubling::kRepeats - 1);
}

CASE(loop_then_handle_destroyed) {
  Doubling doubling;
  doubling.loop();
  Thread([&] { OK(cublasDestroy(doubling.handle)); }).join();
  EXPECT(doubling.once() == CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT(doubling.result() == Doubling::kAfterLoop);
}

CASE(loop_then_reset) {
  Doubling doubling;
  doubling.loop();
  OK(cudaDeviceReset());
  OK(cudaMalloc(&doubling.number, sizeof(float)));
  launch_fill(cudaStreamLegacy, doubling.number, 1, 3);
  OK(doubling.once());
  EXPECT(doubling.result() == 6);
}

CASE(loop_then_scalar_on_the_device) {
  Doubling doubling;
  const float *three = new_array(1, 3);
  doubling.loop();
  doubling.factor = three;
  OK(doubling.once());
  EXPECT(doubling.result() == 3 * Doubling::kAfterLoop);
}

CASE(loop_then_pointer_mode_set) {
  SKIP_UNLESS(!device_reads_pageable_memory());
  Doubling doubling;
  doubling.loop();
  OK(cublasSetPointerMode(doubling.handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(doubling.once());
  EXPECT(doubling.result() == 2 * Doubling::kAfterLoop);
}

// Had the shim missed the way back, it would take the handle to be on a destroyed stream.
CASE(loop_then_stream_set_and_set_back) {
  Doubling doubling;
  cudaStream_t usual = new_stream(), other = new_stream();
  loop_with_a_setter(doubling, usual);
  OK(cublasSetStream(doubling.handle, other));
  set_stream(doubling.handle, usual);
  OK(cudaStreamDestroy(other));
  OK(doubling.once());
  EXPECT(Dot().is_right(doubling.handle));
  EXPECT(stream_of(doubling.handle) == usual);
  EXPECT(doubling.result() == 2 * Doubling::kAfterLoop);
}

CASE(loop_then_stream_set_by_another_thread) {
  Doubling doubling;
  Gate gate;
  cudaStream_t own = new_stream(), other = new_stream();
  loop_with_a_setter(doubling, own);
  gate.close(own);
  launch_fill(own, doubling.number, 1, 3);
  set_stream(doubling.handle, own);
  Thread([&] { set_stream(doubling.handle, other); }).join();
  OK(doubling.once());
  // On the other stream alone, the call runs ahead of its input.
  happens_soon([&] { return cudaStreamQuery(other) == cudaSuccess; });
  gate.open();
  EXPECT(doubling.result() == 6);
}

// The synchronize clears the loop's launches of suspicion, but not the next one from their line.
CASE(loop_of_launches_then_a_fault) {
  cudaStream_t stream = new_stream();
  loop_of_launches(stream, new_array(1, 0));
  OK(cudaStreamSynchronize(stream));
  launch_fill(stream, nullptr, 1, 0);
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorIllegalAddress);
}

// The stream is no argument of these launches, and their configuration stays at one address.
CASE(loop_of_configured_launches_then_a_destroyed_stream) {
  cudaStream_t stream = new_stream(), destroyed = new_stream();
  float *array = new_array(1, 0);
  OK(cudaStreamDestroy(destroyed));
  for (int i = 0; i <= Doubling::kRepeats; i++) {
    const bool is_last = i == Doubling::kRepeats;
    launch_configured(is_last ? destroyed : stream, fill_kernel(), array);
    EXPECT(cudaGetLastError() == (is_last ? cudaErrorInvalidResourceHandle : cudaSuccess));
  }
  EXPECT(read_device(array) == 1);
}

CASE(loop_of_configured_launches_then_another_kernel_faults) {
  cudaStream_t stream = new_stream();
  float *array = new_array(1, 0);
  for (int i = 0; i <= Doubling::kRepeats; i++) {
    OK(cudaStreamSynchronize(stream));
    launch_configured(stream, i == Doubling::kRepeats ? wild_write_kernel() : fill_kernel(), array);
  }
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorIllegalAddress);
}

CASE(loop_of_graph_launches_then_a_destroyed_stream) {
  Doubling doubling;
  cudaStream_t stream = new_stream(), destroyed = new_stream();
  OK(cudaStreamDestroy(destroyed));
  set_stream(doubling.handle, stream);
  OK(doubling.once());
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(doubling.once());
  cudaGraphExec_t graph = end_capture_and_launch(stream);
  for (int i = 2; i <= Doubling::kRepeats; i++) {
    const bool is_last = i == Doubling::kRepeats;
    EXPECT(cudaGraphLaunch(graph, is_last ? destroyed : stream) ==
           (is_last ? cudaErrorInvalidResourceHandle : cudaSuccess));
  }
  EXPECT(doubling.result() == Doubling::kAfterLoop);
}

CASE(loop_of_queries_then_stream_destroyed) {
  cudaStream_t stream = new_stream();
  for (int i = 0; i <= Doubling::kRepeats; i++) {
    const bool is_last = i == Doubling::kRepeats;
    if (is_last) OK(cudaStreamDestroy(stream));
    cudaStreamCaptureStatus status;
    EXPECT(cudaStreamIsCapturing(stream, &status) == (is_last ? cudaErrorInvalidResourceHandle : cudaSuccess));
  }
}

// As CuPy does around a call that leaves its result on the device.
static void switch_modes_around_a_dot(cublasHandle_t handle, Dot &dot, float *result) {
  cublasPointerMode_t saved;
  OK(cublasGetPointerMode(handle, &saved));
  EXPECT(saved == CUBLAS_POINTER_MODE_HOST);
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(dot.run_into(handle, result));
  OK(cublasSetPointerMode(handle, saved));
}

// Returns the dot product, on the device.
static const float *loop_into_device_mode(Doubling &doubling) {
  Dot dot;
  float *result = new_array(1, 0);
  for (int i = 0; i < Doubling::kRepeats; i++) {
    switch_modes_around_a_dot(doubling.handle, dot, result);
    OK(doubling.once());
  }
  OK(cublasSetPointerMode(doubling.handle, CUBLAS_POINTER_MODE_DEVICE));
  return result;
}

CASE(loop_of_mode_switches_then_handed_over) {
  Doubling doubling;
  doubling.factor = loop_into_device_mode(doubling);
  Thread([&] { OK(doubling.once()); }).join();
  EXPECT(doubling.result() == Dot::kLength * Doubling::kAfterLoop);
}

CASE(loop_of_mode_switches_then_not_switched_back) {
  SKIP_UNLESS(!device_reads_pageable_memory());
  Doubling doubling;
  loop_into_device_mode(doubling);
  OK(doubling.once());
  EXPECT(doubling.result() == 2 * Doubling::kAfterLoop);
}
