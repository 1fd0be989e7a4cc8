// Many threads on a handle whose race is proven, also when the shim can't have what it asks for.
#include <vector>

#include "shared_handle.h"

static constexpr int kThreads = 6;

static void contend(const Task &after_allocating) {
  SharedHandle shared;
  std::vector<Gemm> gemms(kThreads);
  std::vector<cudaStream_t> streams;
  std::vector<char *> workspaces;
  for (int number = 0; number < kThreads; number++) {
    streams.push_back(new_stream());
    workspaces.push_back(new_workspace(1 << 20));
  }
  after_allocating();
  shared.race_for_the_stream();
  EXPECT(shared.computes_after(shared.alice, shared.alice.stream, shared.bob.stream));
  on_threads(kThreads, [&](int number) {
    for (int input = 2; input < 100; input++) {
      OK(cublasSetStream(shared.handle, streams[number]));
      if (number % 2) OK(cublasSetWorkspace(shared.handle, workspaces[number], 1 << 20));
      EXPECT(computes(shared.handle, gemms[number], streams[number], input));
      EXPECT(stream_of(shared.handle) == streams[number]);
    }
  });
  OK(cublasDestroy(shared.handle));
}

CASE(many_threads_race) {
  contend([] {});
}

// Bob's scalars need the one lane in another mode. If he is first to get the workspace after Alice,
// Carol must not be keeping that lane while she waits for him.
CASE(calls_wait_for_a_workspace_and_one_lane) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob, carol;
  const float *three = new_array(1, 3), *zero = new_array(1, 0);
  char *workspace = new_workspace();
  for (int round = 0; round < 4; round++) {
    cublasHandle_t handle = new_handle();
    OK(cublasSetStream(handle, alice.stream));
    OK(cublasSetWorkspace(handle, workspace, kWorkspaceBytes));
    EXPECT(alice.dot.is_right(handle));
    shared.gate.close(alice.stream);
    alice.start([&] { EXPECT(alice.dot.is_right(handle)); });
    REQUIRE(!alice.finishes_soon());
    bob.start([&] { OK(bob.gemm.run_with(handle, three, zero)); });
    bob.finishes_soon();
    carol.start([&] { OK(carol.gemm.run(handle)); });
    carol.finishes_soon();
    shared.gate.open();
    for (Party *party : {&alice, &bob, &carol}) party->finish();
    EXPECT(bob.gemm.gives(alice.stream, 3) && carol.gemm.gives(alice.stream, 1));
  }
}

#ifndef CUWARDEN_GPU
#include <sim.h>

CASE(lanes_end_with_their_handle) {
  contend([] {});
  EXPECT(simLiveObjects("handle") == 0);
}

CASE(race_when_no_lane_can_be_created) {
  contend([] { simFailNext("cublasCreate_v2", SIM_EVERY_CALL); });
}

CASE(race_when_memory_is_nearly_full) {
  contend([] { simSetFreeMemory(1 << 20); });
}

CASE(race_when_no_event_can_be_created) {
  SharedHandle shared;
  simFailNext("cuEventCreate", SIM_EVERY_CALL);
  int right = 0;
  for (int round = 0; round < 4; round++) {
    shared.choose_stream(shared.alice);
    shared.choose_stream(shared.bob);
    right += shared.computes_after(shared.alice, shared.alice.stream, shared.bob.stream);
    shared.compute(shared.bob);
  }
  EXPECT(right == 4);
}
#endif

// With two lanes, each held by a call. Either call may end first, and the other only after the third has run.
CASE(a_waiting_call_takes_whichever_lane_falls_idle) {
  for (int first : {0, 1}) {
    SharedHandle shared;
    Party parties[3];
    Gate gates[2];
    shared.race_for_the_stream();
    // Makes the second lane ahead: on a GPU, that waits for a call that is returning a result to the host.
    shared.while_alice_computes([&] { EXPECT(shared.bob.dot.is_right(shared.handle)); });
    for (Party &party : parties) {
      shared.choose_stream(party);
      shared.compute(party);
    }
    for (int i : {0, 1}) {
      gates[i].close(parties[i].stream);
      parties[i].start([&, i] { EXPECT(parties[i].dot.is_right(shared.handle)); });
      REQUIRE(!parties[i].finishes_soon());
    }
    parties[2].start([&] { EXPECT(computes(shared.handle, parties[2].gemm, parties[2].stream, 9)); });
    REQUIRE(!parties[2].finishes_soon());
    gates[first].open();
    parties[2].finish();
    gates[1 - first].open();
    for (int i : {0, 1}) parties[i].finish();
  }
}

CASE(a_newcomer_to_a_race_gets_a_value_that_was_only_repeated) {
  SharedHandle shared;
  const auto allow_atomics = [&](bool is_allowed) {
    OK(cublasSetAtomicsMode(shared.handle, is_allowed ? CUBLAS_ATOMICS_ALLOWED : CUBLAS_ATOMICS_NOT_ALLOWED));
  };
  shared.race_for_the_stream();
  shared.choose_stream(shared.alice);
  shared.alice.run([&] { allow_atomics(false); });
  shared.while_alice_computes([&] { allow_atomics(true); });
  for (int round = 0; round < 3; round++) {
    shared.bob.run([&] { allow_atomics(true); });
    shared.compute(shared.alice);
    shared.alice.run([&] { allow_atomics(false); });
    cublasAtomicsMode_t mode;
    OK(cublasGetAtomicsMode(shared.handle, &mode));
    EXPECT(mode == CUBLAS_ATOMICS_NOT_ALLOWED);
  }
}
