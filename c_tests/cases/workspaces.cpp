// One user workspace on two streams: without an order between its uses, and with each kind of order.
#include "workspace_users.h"

CASE(workspace_on_two_streams) {
  WorkspaceUsers users;
  users.hold_both();
  users.use(0);
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_on_two_handles) {
  WorkspaceUsers users;
  users.handles[1] = new_handle();
  users.hold_both();
  users.use(0);
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspaces_overlap) {
  WorkspaceUsers users;
  users.hold_both();
  users.use(0);
  users.use(1, 256);
  users.open_and_expect_right();
}

CASE(workspace_event_recorded_too_early) {
  WorkspaceUsers users;
  cudaEvent_t event = new_event();
  users.hold_both();
  OK(cudaEventRecord(event, users.streams[0]));
  users.use(0);
  OK(cudaStreamWaitEvent(users.streams[1], event, 0));
  users.use(1);
  users.open_and_expect_right();
}

// Had the legacy stream been used before the event was recorded, it would order the two uses.
CASE(workspace_legacy_stream_used_too_late) {
  WorkspaceUsers users(cudaStreamDefault);
  float *unrelated = new_array(1, 0);
  users.streams[1] = new_stream();
  users.hold_both();
  users.use(0);
  users.order(new_stream(cudaStreamDefault), users.streams[1]);
  launch_fill(cudaStreamLegacy, unrelated, 1, 1);
  users.use(1);
  users.open_and_expect_right();
}

// The shim watches a workspace less closely once it has stayed on one stream for long.
CASE(workspace_on_a_second_stream_after_many_calls) {
  WorkspaceUsers users;
  users.handles[1] = new_handle();
  users.hold_both();
  for (int user : {0, 1}) {
    users.use(user, kWorkspaceBytes);
    for (int i = 0; i < 4; i++) users.accumulate(user);
  }
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_an_event_after_many_calls) {
  WorkspaceUsers users;
  users.hold_both();
  users.use(0, kWorkspaceBytes);
  for (int i = 0; i < 4; i++) users.accumulate(0);
  users.order(users.streams[0], users.streams[1]);
  users.use(1, kWorkspaceBytes);
  users.open_and_expect_right();
}

// A host function could order the two uses. This one does not.
CASE(workspace_on_two_streams_with_host_functions) {
  WorkspaceUsers users;
  users.hold_both();
  for (int user : {0, 1}) {
    users.use(user);
    OK(cudaLaunchHostFunc(users.streams[user], [](void *) {}, nullptr));
  }
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_results_on_the_host) {
  cublasHandle_t handle = new_handle();
  const cudaStream_t streams[] = {new_stream(), new_stream()};
  char *workspace = new_workspace();
  Dot dot;
  for (int turn = 0; turn < 200; turn++) {
    OK(cublasSetStream(handle, streams[turn % 2]));
    OK(cublasSetWorkspace(handle, workspace, kWorkspaceBytes));
    EXPECT(dot.is_right(handle));
  }
}

CASE(workspaces_side_by_side) {
  WorkspaceUsers users;
  users.hold_both();
  users.use(0);
  users.use(1, kWorkspaceBytes);
  users.open_and_expect_right();
}

CASE(workspace_dropped_by_setting_the_stream) {
  WorkspaceUsers users;
  users.hold_both();
  users.use(0);
  OK(cublasSetStream(users.handles[1], users.streams[1]));
  users.accumulate(1);
  users.open_and_expect_right();
}

CASE(workspace_on_two_handles_and_one_stream) {
  WorkspaceUsers users;
  users.handles[1] = new_handle();
  users.streams[1] = users.streams[0];
  users.hold_both();
  users.use(0);
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_events) {
  WorkspaceUsers users;
  users.hold_both();
  for (int turn = 0; turn < 4; turn++) {
    users.use(turn % 2);
    users.order(users.streams[turn % 2], users.streams[1 - turn % 2]);
  }
  users.open_and_expect_right();
}

CASE(workspace_ordered_through_other_streams) {
  WorkspaceUsers users;
  cudaStream_t go_between = new_stream();
  users.hold_both();
  users.use(0);
  users.order(users.streams[0], go_between);
  users.order(go_between, cudaStreamPerThread);
  users.order(cudaStreamPerThread, users.streams[1]);
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_the_legacy_stream) {
  WorkspaceUsers users(cudaStreamDefault);
  float *unrelated = new_array(1, 0);
  users.hold_both();
  users.use(0);
  launch_fill(cudaStreamLegacy, unrelated, 1, 1);
  users.use(1);
  users.streams[0] = cudaStreamLegacy;
  users.use(0);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_a_memset_on_the_legacy_stream) {
  WorkspaceUsers users(cudaStreamDefault);
  float *unrelated = new_array(1, 0);
  users.hold_both();
  users.use(0);
  OK(cudaMemsetAsync(unrelated, 0, sizeof *unrelated, cudaStreamLegacy));
  users.use(1);
  users.open_and_expect_right();
}

// The pool hands the first stream's buffer to the second, and orders the two by itself.
CASE(workspace_handed_on_by_a_memory_pool) {
  WorkspaceUsers users;
  limit_memory_pool();
  OK(cudaMallocAsync(&users.buffer, kWorkspaceBytes, users.streams[0]));
  const char *first = users.buffer;
  users.hold_both();
  users.use(0);
  OK(cudaFreeAsync(users.buffer, users.streams[0]));
  OK(cudaMallocAsync(&users.buffer, kWorkspaceBytes, users.streams[1]));
  users.use(1);
  users.open_and_expect_right();
  SKIP_UNLESS(users.buffer == first);
}

CASE(workspace_ordered_by_the_host) {
  WorkspaceUsers users(cudaStreamDefault);
  cudaStream_t first = users.streams[0];
  cudaEvent_t event = new_event();
  float *unrelated = new_array(1, 0), copy;
  const Task waits[] = {
      [&] { OK(cudaStreamSynchronize(first)); },
      [&] { wait_until([&] { return cudaStreamQuery(first) == cudaSuccess; }); },
      [&] { EXPECT(cudaEventRecord(event, first) == cudaSuccess && cudaEventSynchronize(event) == cudaSuccess); },
      [&] { OK(cudaDeviceSynchronize()); },
#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
      [&] { OK(cudaMemcpy(&copy, unrelated, sizeof copy, cudaMemcpyDeviceToHost)); },
#endif
      [&] { OK(cudaMemcpyAsync(&copy, unrelated, sizeof copy, cudaMemcpyDeviceToHost, first)); },
  };
  for (const Task &wait : waits) {
    users.use(0);
    wait();
    users.use(1);
    EXPECT(users.is_right(0) && users.is_right(1));
  }
}

// To the runtime, the null stream is the legacy one or the thread's own, depending on the build.
CASE(workspace_ordered_by_an_event_on_the_null_stream) {
  WorkspaceUsers users;
  users.streams[0] = cudaStreamPerThread;
  users.hold_both();
  users.use(0);
  users.order(nullptr, users.streams[1]);
  users.use(1);
  users.open_and_expect_right();
}

CASE(workspace_ordered_by_capture_edges) {
  WorkspaceUsers users;
  OK(cudaStreamBeginCapture(users.streams[0], cudaStreamCaptureModeGlobal));
  users.use(0);
  users.order(users.streams[0], users.streams[1]);
  users.use(1);
  users.order(users.streams[1], users.streams[0]);
  end_capture_and_launch(users.streams[0]);
  EXPECT(users.is_right(0) && users.is_right(1));
}

CASE(workspace_on_two_branches_of_a_graph) {
  WorkspaceUsers users;
  OK(cudaStreamBeginCapture(users.streams[0], cudaStreamCaptureModeGlobal));
  users.order(users.streams[0], users.streams[1]);
  users.use(0);
  users.use(1);
  users.order(users.streams[1], users.streams[0]);
  end_capture_and_launch(users.streams[0]);
  EXPECT(users.is_right(0) && users.is_right(1));
}
