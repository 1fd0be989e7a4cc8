// What the shim has taken for itself, when the program runs out; and repairs with nothing to take.
#include <sim.h>

#include "shared_handle.h"
#include "workspace_users.h"

static constexpr size_t kHandleBytes = 64 << 20, kFreeBytes = 16 * kHandleBytes;

// Bob computes while Alice holds the handle, which takes a second real one.
static void race_on_two_lanes(SharedHandle &shared) {
  shared.race_for_the_stream();
  simSetFreeMemory(kFreeBytes);
  shared.while_alice_computes([&] { EXPECT(computes(shared.handle, shared.bob.gemm, shared.bob.stream, 9)); });
  REQUIRE(simLiveObjects("handle") == 2);
}

CASE(lanes_give_way_to_an_allocation) {
  SharedHandle shared;
  race_on_two_lanes(shared);
  new_workspace(kFreeBytes);
  EXPECT(shared.computes_after(shared.alice, shared.alice.stream, shared.bob.stream));
  EXPECT(shared.computes_after(shared.bob, shared.bob.stream, shared.alice.stream));
}

CASE(lanes_give_way_to_a_handle) {
  SharedHandle shared;
  race_on_two_lanes(shared);
  for (size_t i = 0; i < kFreeBytes / kHandleBytes; i++) new_handle();
  EXPECT(shared.computes_after(shared.bob, shared.bob.stream, shared.alice.stream));
}

// The capture gives up waiting for the destruction, which then still has a lane to destroy.
CASE(capture_begins_while_lanes_are_destroyed) {
  SharedHandle shared;
  race_on_two_lanes(shared);
  Party &alice = shared.alice, &bob = shared.bob;
  shared.gate.close(alice.stream);
  alice.start([&] { OK(cublasDestroy(shared.handle)); });
  REQUIRE(!alice.finishes_soon());
  OK(cudaStreamBeginCapture(bob.stream, cudaStreamCaptureModeThreadLocal));
  shared.gate.open();
  alice.finish();
  end_capture_and_launch(bob.stream);
  EXPECT(simLiveObjects("handle") == 0);
}

// None of them can really be destroyed before the capture ends.
CASE(handles_churn_during_a_capture) {
  cudaStream_t capturing = new_stream(), stream = new_stream();
  Gemm gemm;
  simSetFreeMemory(2 * kHandleBytes);
  OK(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeRelaxed));
  for (int i = 0; i < 20; i++) {
    cublasHandle_t handle = new_handle();
    EXPECT(stream_of(handle) == nullptr);
    OK(cublasSetStream(handle, stream));
    EXPECT(computes(handle, gemm, stream, i));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cublasDestroy(handle));
  }
  end_capture_and_launch(capturing);
  EXPECT(simLiveObjects("handle") == 0);
}

static void race_for_the_workspace(WorkspaceUsers &users) {
  users.hold_both();
  for (int turn = 0; turn < 4; turn++) users.use(turn % 2);
  users.open_and_expect_right();
}

CASE(spare_workspaces_give_way_to_an_allocation) {
  WorkspaceUsers users;
  simSetFreeMemory(kFreeBytes);
  race_for_the_workspace(users);
  new_workspace(kFreeBytes);
  race_for_the_workspace(users);
}

CASE(workspace_race_when_nothing_can_be_allocated) {
  WorkspaceUsers users;
  simFailNext("cuMemAlloc_v2", SIM_EVERY_CALL);
  race_for_the_workspace(users);
}

CASE(workspace_race_when_no_event_can_be_created) {
  simFailNext("cuEventCreate", SIM_EVERY_CALL);
  WorkspaceUsers users;
  race_for_the_workspace(users);
}
