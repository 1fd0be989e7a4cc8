// A stream waits for the host, so a call that the shim ordered after it would deadlock.
#include "shared_handle.h"

static Signal released;

static void hold_until_released(cudaStream_t stream) { released.hold(stream); }

// Alice computes on `earlier`, and then Bob hands her his stream.
static void hand_over_from(SharedHandle &shared, cudaStream_t earlier) {
  shared.alice.run([&] {
    OK(cublasSetStream(shared.handle, earlier));
    EXPECT(computes(shared.handle, shared.alice.gemm, earlier, 2));
  });
  shared.choose_stream(shared.bob);
}

// Ordering the product after Alice's earlier stream would deadlock.
CASE(earlier_choice_blocked_by_a_host_function) {
  SharedHandle shared;
  Party &alice = shared.alice;
  hand_over_from(shared, alice.stream);
  hold_until_released(alice.stream);
  alice.run([&] { EXPECT(computes(shared.handle, alice.gemm, shared.bob.stream, 9)); });
  released.set();
  OK(cudaStreamSynchronize(alice.stream));
}

// From here on, ordering the product in both streams would hold up `awaited`, and so the release.
static void release_after_waiting_for(SharedHandle &shared, cudaStream_t awaited) {
  Party &alice = shared.alice;
  alice.gemm.load(shared.bob.stream, 9);
  alice.run([&] { OK(alice.gemm.run(shared.handle)); });
  OK(cudaStreamSynchronize(awaited));
  released.set();
  EXPECT(alice.gemm.gives(shared.bob.stream, 9));
  OK(cudaDeviceSynchronize());
}

CASE(last_choice_blocked_by_a_host_function) {
  SharedHandle shared;
  hand_over_from(shared, shared.alice.stream);
  hold_until_released(shared.bob.stream);
  release_after_waiting_for(shared, shared.alice.stream);
}

CASE(earlier_null_stream_waits_for_a_blocked_stream) {
  SharedHandle shared;
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  hand_over_from(shared, nullptr);
  hold_until_released(blocking);
  release_after_waiting_for(shared, shared.bob.stream);
}

CASE(earlier_choice_blocked_by_a_graph) {
  SharedHandle shared;
  cudaGraphExec_t executable = graph_of(hold_until_released);
  released.set();
  // The last launch repeats earlier ones that have finished.
  for (int launches_left = 2; launches_left >= 0; launches_left--) {
    OK(cudaStreamSynchronize(shared.alice.stream));
    if (launches_left == 0) {
      released.clear();
      hand_over_from(shared, shared.alice.stream);
    }
    OK(cudaGraphLaunch(executable, shared.alice.stream));
  }
  release_after_waiting_for(shared, shared.bob.stream);
}

CASE(unused_choice_blocked_by_a_graph) {
  SharedHandle shared;
  cudaGraphExec_t graph = graph_of(hold_until_released);
  shared.choose_stream(shared.alice);
  shared.choose_stream(shared.bob);
  OK(cudaGraphLaunch(graph, shared.alice.stream));
  release_after_waiting_for(shared, shared.bob.stream);
}

// Broken: Alice means her own stream, which she chose when it was already held.
CASE(held_stream_chosen_and_then_replaced) {
  SharedHandle shared;
  Party &alice = shared.alice;
  hold_until_released(alice.stream);
  alice.gemm.load(alice.stream, 9);
  shared.choose_stream(alice);
  shared.choose_stream(shared.bob);
  alice.run([&] { OK(alice.gemm.run(shared.handle)); });
  happens_soon([&] { return cudaStreamQuery(shared.bob.stream) == cudaSuccess; });
  released.set();
  EXPECT(alice.gemm.gives(alice.stream, 9));
}

// `depend` makes Alice's stream wait for a held one, by a way that the shim does not follow.
static void hand_over_while(const std::function<void(cudaStream_t held, cudaStream_t earlier)> &depend) {
  SharedHandle shared;
  cudaStream_t held = new_stream();
  hand_over_from(shared, shared.alice.stream);
  hold_until_released(held);
  depend(held, shared.alice.stream);
  release_after_waiting_for(shared, shared.bob.stream);
}

CASE(earlier_choice_has_a_graph_that_waits_for_an_event) {
  cudaEvent_t event = new_event();
  cudaGraphExec_t graph = graph_of([&](cudaStream_t in) { OK(cudaStreamWaitEvent(in, event, cudaEventWaitExternal)); });
  hand_over_while([&](cudaStream_t held, cudaStream_t earlier) {
    OK(cudaEventRecord(event, held));
    OK(cudaGraphLaunch(graph, earlier));
  });
}

CASE(earlier_choice_waits_for_an_event_that_a_graph_recorded_again) {
  cudaEvent_t event = new_event();
  cudaGraphExec_t graph =
      graph_of([&](cudaStream_t in) { OK(cudaEventRecordWithFlags(event, in, cudaEventRecordExternal)); });
  hand_over_while([&](cudaStream_t held, cudaStream_t earlier) {
    OK(cudaEventRecord(event, earlier));
    OK(cudaGraphLaunch(graph, held));
    OK(cudaStreamWaitEvent(earlier, event, 0));
  });
}

CASE(earlier_choice_waits_for_memory_from_a_pool) {
  void *buffer;
  limit_memory_pool();
  OK(cudaMallocAsync(&buffer, kWorkspaceBytes, cudaStreamLegacy));
  const void *first = buffer;
  OK(cudaDeviceSynchronize());
  hand_over_while([&](cudaStream_t held, cudaStream_t earlier) {
    OK(cudaFreeAsync(buffer, held));
    OK(cudaMallocAsync(&buffer, kWorkspaceBytes, earlier));
  });
  SKIP_UNLESS(buffer == first);
}

CASE(earlier_choice_launches_a_graph_that_a_held_stream_has) {
  cudaGraphExec_t graph = graph_of_one_kernel();
  OK(cudaGraphLaunch(graph, cudaStreamLegacy));
  hand_over_while([&](cudaStream_t held, cudaStream_t earlier) {
    for (cudaStream_t stream : {held, earlier}) OK(cudaGraphLaunch(graph, stream));
  });
}

CASE(earlier_choice_follows_a_held_stream_through_the_legacy_one) {
  SharedHandle shared;
  float *unrelated = new_array(1, 0);
  cudaStream_t held = new_stream(cudaStreamDefault);
  hand_over_from(shared, new_stream(cudaStreamDefault));
  hold_until_released(held);
  launch_fill(cudaStreamLegacy, unrelated, 1, 1);
  release_after_waiting_for(shared, shared.bob.stream);
}

// Broken: Alice means her own stream. One wait is over and the other is for nothing, so neither forbids a tie.
CASE(stream_replaced_after_the_host_waits_have_ended) {
  SharedHandle shared;
  cudaStream_t other = new_stream();
  released.set();
  hold_until_released(other);
  OK(cudaStreamSynchronize(other));
  hand_over_from(shared, shared.alice.stream);
  shared.compute(shared.bob);
  OK(cudaStreamWaitEvent(shared.alice.stream, new_event(), 0));
  EXPECT(shared.computes_after(shared.alice, shared.alice.stream, shared.bob.stream));
}

// The host function gives the shim cause to move later threads' calls to streams of its own.
CASE(thread_ends_with_its_per_thread_stream_held) {
  cublasHandle_t handle = new_handle();
  Gemm gemms[3];
  EXPECT(computes(handle, gemms[0], cudaStreamLegacy, 2));
  OK(cublasSetStream(handle, cudaStreamPerThread));
  Signal has_run;
  for (int i = 0; i < 100; i++) OK(gemms[0].run(handle));
  has_run.set_after(cudaStreamPerThread);
  has_run.wait();
  Thread([&] {
    OK(cudaSetDevice(0));
    hold_until_released(cudaStreamPerThread);
    OK(gemms[1].run(handle));
  }).join();
  Thread([&] {
    OK(cudaSetDevice(0));
    EXPECT(computes(handle, gemms[2], cudaStreamPerThread, 3));
  }).join();
  released.set();
  OK(cudaDeviceSynchronize());
}
