// A loop that sets the stream and the workspace before each call, as PyTorch does, for long enough that the
// shim lets it skip its rules; then a second user of the workspace.
#ifndef CUWARDEN_GPU
#include <sim.h>
#endif

#include "workspace_users.h"

struct Loop : WorkspaceUsers {
  Loop() {
    handles[1] = new_handle();
    for (int i = 0; i < 8; i++) use(0, kWorkspaceBytes);
    OK(cudaStreamSynchronize(streams[0]));
  }
};

// The synchronize settles the loop's uses, but not the later ones from their line.
CASE(workspace_loop_goes_on_beside_a_second_stream) {
  Loop loop;
  loop.hold_both();
  loop.use(0, kWorkspaceBytes);
  loop.use(1, kWorkspaceBytes);
  loop.open_and_expect_right();
}

CASE(workspace_loop_goes_on_after_a_second_stream) {
  Loop loop;
  loop.hold_both();
  loop.use(1, kWorkspaceBytes);
  loop.use(0, kWorkspaceBytes);
  loop.open_and_expect_right();
}

CASE(workspace_loop_ends_before_a_second_stream) {
  Loop loop;
  loop.use(0, kWorkspaceBytes);
  OK(cudaStreamSynchronize(loop.streams[0]));
  loop.use(1, kWorkspaceBytes);
  loop.open_and_expect_right();
}

// The thread that sets the stream has given the workspace up for the one that computes next.
CASE(workspace_loop_ends_with_the_stream_and_is_handed_over) {
  Loop loop;
  loop.hold_both();
  OK(cublasSetStream(loop.handles[0], loop.streams[0]));
  Thread([&] { loop.accumulate(0); }).join();
  loop.use(1, kWorkspaceBytes);
  loop.open_and_expect_right();
}

// A refused call, as an autotuner makes, uses nothing.
static void end_with_a_refused_call(int successes) {
  Loop loop;
  float *vector = new_array(1, 1);
  const float one = 1;
  for (int i = 0; i <= successes; i++) {
    const bool is_last = i == successes;
    if (is_last) OK(cudaStreamSynchronize(loop.streams[0]));
    const auto status = cublasSgemm(loop.handles[0], CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, vector, !is_last,
                                    vector, 1, &one, vector, 1);
    EXPECT(status == (is_last ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS));
  }
  loop.use(1, kWorkspaceBytes);
  loop.open_and_expect_right();
}

CASE(workspace_loop_ends_with_a_refused_call_from_a_new_line) { end_with_a_refused_call(0); }

CASE(workspace_loop_ends_with_a_refused_repeat) { end_with_a_refused_call(16); }

// A refused call does not make the earlier ones count as finished.
CASE(workspace_loop_is_in_flight_behind_a_refused_call) {
  Loop loop;
  const float one = 1;
  loop.hold_both();
  loop.use(0, kWorkspaceBytes);
  EXPECT(cublasSgemm(loop.handles[0], CUBLAS_OP_N, CUBLAS_OP_N, -1, 1, 1, &one, nullptr, 1, nullptr, 1, &one, nullptr,
                     1) == CUBLAS_STATUS_INVALID_VALUE);
  loop.use(1, kWorkspaceBytes);
  loop.open_and_expect_right();
}

#ifndef CUWARDEN_GPU
// The second thread's kernels would come between the two halves of the first one's product.
CASE(workspace_loop_is_interrupted_on_its_own_stream) {
  Actor first, second;
  Loop *loop;
  first.run([&] { loop = new Loop; });
  loop->streams[1] = loop->streams[0];
  simHoldNextLaunch("gemm_split_k_reduce_kernel");
  first.start([&] { loop->use(0, kWorkspaceBytes); });
  REQUIRE(!first.finishes_soon());
  second.start([&] { loop->use(1, kWorkspaceBytes); });
  second.finishes_soon();
  simHoldNextLaunch("");
  first.finish();
  second.finish();
  loop->open_and_expect_right();
  delete loop;
}
#endif
