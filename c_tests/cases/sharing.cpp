// Threads that share one handle and disagree about its stream, or only seem to.
#include "shared_handle.h"

// More than it takes for a race to be suspected.
static constexpr int kRounds = 4;

CASE(stream_set_during_a_call) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  shared.choose_stream(alice);
  shared.while_alice_computes([&] { OK(cublasSetStream(shared.handle, bob.stream)); });
  EXPECT(shared.computes_after(alice, alice.stream, bob.stream));
  EXPECT(shared.computes_after(bob, bob.stream, alice.stream));
  alice.run([&] { EXPECT(stream_of(shared.handle) == alice.stream); });
  bob.run([&] { EXPECT(stream_of(shared.handle) == bob.stream); });
  puts("reached the end");
}

CASE(same_stream_set_during_a_call) {
  SharedHandle shared;
  shared.choose_stream(shared.alice);
  shared.while_alice_computes([&] { OK(cublasSetStream(shared.handle, shared.alice.stream)); });
  EXPECT(shared.computes_after(shared.bob, shared.alice.stream, shared.bob.stream));
}

// What a lock around each call allows: no two calls overlap.
CASE(stream_replaced_before_each_use) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  int right = 0;
  for (int round = 0; round < kRounds; round++) {
    shared.choose_stream(alice);
    shared.choose_stream(bob);
    right += shared.computes_after(alice, alice.stream, bob.stream);
    shared.compute(bob);
  }
  EXPECT(right == kRounds);
}

static void choose_once_then_compute_at_once(SharedHandle &shared, Party &first, Party &last) {
  for (Party *party : {&first, &last}) {
    shared.choose_stream(*party);
    shared.compute(*party);
  }
  for (int round = 0; round < kRounds; round++)
    shared.while_alice_computes([&] { OK(shared.bob.gemm.run(shared.handle)); });
  EXPECT(shared.computes_after(first, first.stream, last.stream));
}

CASE(first_chooser_computes_during_the_lasts_calls) {
  SharedHandle shared;
  choose_once_then_compute_at_once(shared, shared.bob, shared.alice);
}

CASE(last_chooser_computes_during_the_firsts_calls) {
  SharedHandle shared;
  choose_once_then_compute_at_once(shared, shared.alice, shared.bob);
}

CASE(configured_once_then_used_at_once) {
  SharedHandle shared;
  OK(cublasSetStream(shared.handle, new_stream()));
  for (int round = 0; round < kRounds; round++)
    shared.while_alice_computes([&] { EXPECT(shared.bob.dot.is_right(shared.handle)); });
}

CASE(lock_held_from_choice_to_call) {
  cublasHandle_t handle = new_handle();
  Mutex mutex;
  on_threads(4, [&](int) {
    Gemm gemm;
    cudaStream_t stream = new_stream();
    for (int input = 2; input < 30; input++) {
      gemm.load(stream, input);
      mutex.with_lock([&] {
        OK(cublasSetStream(handle, stream));
        OK(gemm.run(handle));
      });
      EXPECT(gemm.gives(stream, input));
    }
  });
}

CASE(stream_handed_to_a_thread_that_chose_another) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  shared.choose_stream(alice);
  shared.compute(alice);
  shared.choose_stream(bob);
  alice.run([&] { EXPECT(stream_of(shared.handle) == bob.stream); });
  for (int round = 0; round < kRounds; round++) EXPECT(shared.computes_after(alice, bob.stream, alice.stream));
}

// A task chooses its stream on one thread of a pool and computes on another.
CASE(task_moves_between_threads) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  for (int round = 0; round < kRounds; round++) {
    shared.choose_stream(alice);
    bob.run([&] { EXPECT(computes(shared.handle, bob.gemm, alice.stream, round + 2)); });
    shared.choose_stream(bob);
    alice.run([&] { EXPECT(computes(shared.handle, alice.gemm, bob.stream, round + 2)); });
  }
}

// Each new thread gets the identifier and the stack of the one before.
CASE(choice_ends_with_its_thread) {
  SharedHandle shared;
  for (int round = 0; round < kRounds; round++) {
    Thread([&] { OK(cublasSetStream(shared.handle, shared.bob.stream)); }).join();
    OK(cublasSetStream(shared.handle, shared.alice.stream));
    Thread([&] { EXPECT(computes(shared.handle, shared.alice.gemm, shared.alice.stream, round + 2)); }).join();
  }
}

CASE(earlier_choice_destroyed) {
  SharedHandle shared;
  Party &alice = shared.alice, &bob = shared.bob;
  shared.choose_stream(alice);
  shared.compute(alice);
  shared.choose_stream(bob);
  OK(cudaStreamDestroy(alice.stream));
  EXPECT(shared.computes_after(alice, bob.stream, new_stream()));
}
