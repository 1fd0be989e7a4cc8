// Streams ordered and destroyed through the driver API.
#include <cuda.h>

#include "shared_handle.h"
#include "workspace_users.h"

// Zero at first.
static volatile cuuint32_t *new_flag() {
  cuuint32_t *flag;
  OK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
  *flag = 0;
  return flag;
}

static CUdeviceptr address_of(volatile cuuint32_t *flag) { return reinterpret_cast<CUdeviceptr>(flag); }

CASE(workspace_ordered_by_driver_events) {
  WorkspaceUsers users;
  CUevent event;
  OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  users.hold_both();
  users.use(0);
  OK(cuEventRecord(event, users.streams[0]));
  OK(cuStreamWaitEvent(users.streams[1], event, 0));
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_a_value) {
  WorkspaceUsers users;
  const CUdeviceptr flag = address_of(new_flag());
  users.hold_both();
  users.use(0);
  OK(cuStreamWriteValue32(users.streams[0], flag, 1, CU_STREAM_WRITE_VALUE_DEFAULT));
  OK(cuStreamWaitValue32(users.streams[1], flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  users.use(1);
  users.open_and_expect_right();
}

// Ordering the product after Alice's earlier stream would deadlock.
static void hand_over_from_a_held_stream(const std::function<void(CUstream, volatile cuuint32_t *)> &hold_until_set) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  volatile cuuint32_t *flag = new_flag();
  shared.choose_stream(alice);
  shared.compute(alice);
  shared.choose_stream(bob);
  hold_until_set(alice.stream, flag);
  alice.run([&] { EXPECT(computes(shared.handle, alice.gemm, bob.stream, 9)); });
  *flag = 1;
  OK(cuStreamSynchronize(alice.stream));
}

CASE(earlier_choice_waits_for_a_value) {
  hand_over_from_a_held_stream([](CUstream stream, volatile cuuint32_t *flag) {
    OK(cuStreamWaitValue32(stream, address_of(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
  });
}

// With a host node that waits for `flag`, if there is one.
static CUgraphExec build_graph(volatile cuuint32_t *flag) {
  CUgraph graph;
  CUgraphNode node;
  const CUDA_HOST_NODE_PARAMS host = {
      [](void *flag) { wait_until([&] { return *static_cast<volatile cuuint32_t *>(flag) != 0; }); },
      const_cast<cuuint32_t *>(flag)};
  OK(cuGraphCreate(&graph, 0));
  if (flag) OK(cuGraphAddHostNode(&node, graph, nullptr, 0, &host));
  return instantiate(graph);
}

// No capture shows that the last graph may wait, and its line has launched others at its address.
CASE(earlier_choice_blocked_by_a_built_graph) {
  hand_over_from_a_held_stream([](CUstream stream, volatile cuuint32_t *flag) {
    for (int i = 0; i <= Doubling::kRepeats; i++) {
      const bool is_last = i == Doubling::kRepeats;
      CUgraphExec graph = build_graph(is_last ? flag : nullptr);
      OK(cuGraphLaunch(graph, stream));
      if (!is_last) OK(cuGraphExecDestroy(graph));
    }
  });
}

static void begin_capture_below(int frames, CUstream stream) {
  if (frames > 0) return begin_capture_below(frames - 1, stream);
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

// A suppression may name any of the callers.
CASE(capture_begun_far_down_a_stack) {
  cublasHandle_t handle = new_handle();
  cudaStream_t stream = new_stream();
  begin_capture_below(10, stream);
  Thread([&] { OK(cublasDestroy(handle)); }).join();
  end_capture_and_launch(stream);
}

CASE(driver_stream_used_after_destroy) {
  Gemm gemm;
  cublasHandle_t handle = new_handle();
  CUstream stream;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cublasSetStream(handle, stream));
  OK(cuStreamDestroy(stream));
  EXPECT(cuStreamSynchronize(stream) == CUDA_ERROR_INVALID_HANDLE);
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
}
