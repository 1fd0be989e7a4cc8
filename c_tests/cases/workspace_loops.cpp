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
