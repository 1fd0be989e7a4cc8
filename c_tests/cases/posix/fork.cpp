// Children of a process that uses CUDA.
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "shared_handle.h"

[[maybe_unused]] static bool are_other_threads_asleep() {
  int awake = 0;
  for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    awake += status.find(") S ") == std::string::npos;
  }
  return awake == 1;
}

// The child ends by exit(), so the parent's exit handlers run in it.
static bool child_succeeds(const Task &body) {
#ifdef __SANITIZE_ADDRESS__
  // A stream's worker may still be inside ASan's allocator, whose lock the child would inherit.
  wait_until(are_other_threads_asleep);
#endif
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(5);
    body();
    exit(0);
  }
  int status;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status == 0;
}

CASE(child_uses_its_parents_handle) {
  cublasHandle_t handle = new_handle();
  Gemm gemm;
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
  EXPECT(child_succeeds([&] {
    EXPECT(gemm.run(handle) == CUBLAS_STATUS_NOT_INITIALIZED);
    EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_NOT_INITIALIZED);
  }));
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 3));
}

// As in loops.cpp.
CASE(loop_then_fork) {
  Doubling doubling;
  doubling.loop();
  EXPECT(child_succeeds([&] { EXPECT(doubling.once() == CUBLAS_STATUS_NOT_INITIALIZED); }));
  OK(doubling.once());
  EXPECT(doubling.result() == 2 * Doubling::kAfterLoop);
}

CASE(children_leave_cuda_alone) {
  cublasHandle_t handle = new_handle();
  Gemm gemm;
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 2));
  EXPECT(child_succeeds([] {}));
  // Under an emulator, the shell is for another processor than the shim.
  if (!getenv("QEMU_SET_ENV")) EXPECT(child_succeeds([] { OK(execlp("sh", "sh", "-c", "true", nullptr)); }));
  EXPECT(computes(handle, gemm, cudaStreamLegacy, 3));
}

CASE(fork_before_cuda_starts) {
  auto use_cuda = [] {
    Gemm gemm;
    EXPECT(computes(new_handle(), gemm, cudaStreamLegacy, 2));
  };
  int version;
  OK(cublasGetProperty(MAJOR_VERSION, &version));
  EXPECT(child_succeeds(use_cuda));
  use_cuda();
}

// A child inherits each lock of the shim in whatever state another thread had it.
CASE(forks_while_threads_race) {
#ifdef __SANITIZE_ADDRESS__
  SKIP_UNLESS(!"the child can also inherit a lock of ASan's allocator");
#endif
  SharedHandle shared;
  shared.race_for_the_stream();
  std::atomic<bool> stopping{false};
  std::atomic<int> wrong{0};
  for (Party *party : {&shared.alice, &shared.bob})
    party->start([&, party] {
      for (int round = 0; !stopping; round++) {
        OK(cublasSetStream(shared.handle, party->stream));
        wrong += !computes(shared.handle, party->gemm, party->stream, round % 100);
        OK(cudaStreamDestroy(new_stream()));
        if (round % 16 == 0) OK(cublasDestroy(new_handle()));
      }
    });
  for (int i = 0; i < 30; i++)
    EXPECT(child_succeeds([&] { EXPECT(shared.alice.gemm.run(shared.handle) == CUBLAS_STATUS_NOT_INITIALIZED); }));
  stopping = true;
  shared.alice.finish();
  shared.bob.finish();
  EXPECT(wrong == 0);
}
