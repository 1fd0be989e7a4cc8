// cudaStreamPerThread is one constant that names another stream in each thread.
#include "workspace_users.h"

struct PerThreadUsers : WorkspaceUsers {
  PerThreadUsers() {
    for (int user : {0, 1}) {
      streams[user] = cudaStreamPerThread;
      actors[user].run([&] {
        // cuBLAS 13 fails on a per-thread stream until the thread has a context.
        OK(cudaSetDevice(0));
        use_without_workspace(user);
        EXPECT(is_right(user));
      });
    }
  }

  void use_without_workspace(int user) {
    OK(cublasSetStream(handles[user], cudaStreamPerThread));
    accumulate(user);
  }

  // The threads queue their work in turn, as under a lock, and then the device runs both at once.
  void overlap(const std::function<void(int)> &queue) {
    for (int user : {0, 1}) actors[user].run([&] { gate.close(cudaStreamPerThread); });
    actors[0].run([&] { queue(0); });
    actors[1].start([&] { queue(1); });
    // With no other way to keep them apart, the second may be made to wait for the first.
    actors[1].finishes_soon();
    gate.open();
    actors[1].finish();
    for (int user : {0, 1}) actors[user].run([&] { EXPECT(is_right(user)); });
  }

  Actor actors[2];
};

CASE(per_thread_streams_overlap) {
  PerThreadUsers users;
  users.overlap([&](int user) { users.use_without_workspace(user); });
}

CASE(per_thread_streams_share_a_workspace) {
  PerThreadUsers users;
  users.overlap([&](int user) { users.use(user); });
}

CASE(per_thread_streams_on_handles_of_their_own) {
  PerThreadUsers users;
  users.handles[1] = new_handle();
  users.overlap([&](int user) { users.use_without_workspace(user); });
}

CASE(per_thread_streams_ordered_by_an_event) {
  PerThreadUsers users;
  cudaEvent_t turn_over = new_event();
  users.overlap([&](int user) {
    OK(cudaStreamWaitEvent(cudaStreamPerThread, turn_over, 0));
    users.use_without_workspace(user);
    OK(cudaEventRecord(turn_over, cudaStreamPerThread));
  });
}

CASE(per_thread_streams_synchronized_in_turn) {
  PerThreadUsers users;
  for (int turn = 0; turn < 6; turn++)
    users.actors[turn % 2].run([&] {
      users.use(turn % 2);
      OK(cudaStreamSynchronize(nullptr));
      EXPECT(users.is_right(turn % 2));
    });
}

CASE(per_thread_streams_ordered_by_results_on_the_host) {
  PerThreadUsers users;
  Dot dot;
  for (int turn = 0; turn < 200; turn++)
    users.actors[turn % 2].run([&] {
      OK(cublasSetStream(users.handles[0], cudaStreamPerThread));
      EXPECT(dot.is_right(users.handles[0]));
    });
}

#ifndef CUWARDEN_GPU
#include <sim.h>

CASE(per_thread_streams_when_no_stream_can_be_created) {
  PerThreadUsers users;
  simFailNext("cuStreamCreate", SIM_EVERY_CALL);
  users.overlap([&](int user) { users.use_without_workspace(user); });
}
#endif
