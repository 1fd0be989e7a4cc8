#include "threads.h"

#include <chrono>
#include <memory>
#include <vector>

#include "expect.h"

// Also if the thread is cancelled.
static void run_and_delete(void *task) { (*std::unique_ptr<Task>(static_cast<Task *>(task)))(); }

#ifdef _WIN32
#include <malloc.h>
#include <process.h>
#include <windows.h>

void sleep_ms(int milliseconds) { Sleep(milliseconds); }
static void doze() { Sleep(1); }

// Wine gives every thread at least 1 MiB.
static void run_with_stack_of(size_t bytes, const Task &body) {
  ULONG_PTR lowest, highest;
  GetCurrentThreadStackLimits(&lowest, &highest);
  const size_t excess = highest - lowest > bytes ? highest - lowest - bytes : 1;
  *static_cast<volatile char *>(alloca(excess)) = 0;
  body();
}

Thread::Thread(Task body, size_t stack_bytes) {
  auto entry = [](void *task) { return run_and_delete(task), 0u; };
  Task *task = new Task([=] { run_with_stack_of(stack_bytes, body); });
  id_ = _beginthreadex(nullptr, stack_bytes, entry, task, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  REQUIRE(id_);
}

void Thread::join() {
  WaitForSingleObject(reinterpret_cast<HANDLE>(id_), INFINITE);
  CloseHandle(reinterpret_cast<HANDLE>(id_));
}
#else
#include <pthread.h>
#include <unistd.h>

void sleep_ms(int milliseconds) { usleep(1000 * milliseconds); }
static void doze() { usleep(200); }

Thread::Thread(Task body, size_t stack_bytes) {
  auto entry = [](void *task) -> void * { return run_and_delete(task), nullptr; };
  pthread_attr_t attributes;
  pthread_t id;
  REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
  REQUIRE(pthread_create(&id, &attributes, entry, new Task(body)) == 0);
  pthread_attr_destroy(&attributes);
  id_ = id;
}

void Thread::join() { REQUIRE(pthread_join(id_, nullptr) == 0); }
#endif

void wait_until(const std::function<bool()> &condition) {
  while (!condition()) doze();
}

bool happens_soon(const std::function<bool()> &condition) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::milliseconds(kPatienceMs);
  bool happened = false;
  wait_until([&] { return (happened = condition()) || Clock::now() > deadline; });
  return happened;
}

void on_threads(int count, const std::function<void(int)> &body) {
  std::atomic<int> started{0};
  std::vector<Thread> threads;
  for (int number = 0; number < count; number++)
    threads.emplace_back([&, number] {
      started++;
      wait_until([&] { return started == count; });
      body(number);
    });
  for (Thread &thread : threads) thread.join();
}

Actor::Actor() : thread_([this] { serve(); }) {}

Actor::~Actor() {
  finish();
  state_ = kDismissed;
  thread_.join();
}

void Actor::serve() {
  for (;;) {
    wait_until([this] { return state_ != kIdle; });
    if (state_ == kDismissed) return;
    state_ = kBusy;
    task_();
    state_ = kIdle;
  }
}

void Actor::start(Task task) {
  REQUIRE(state_ == kIdle);
  task_ = task;
  state_ = kAsked;
  wait_until([this] { return state_ != kAsked; });
}

bool Actor::finishes_soon() {
  return happens_soon([this] { return state_ == kIdle; });
}

void Actor::finish() {
  wait_until([this] { return state_ == kIdle; });
}

void Actor::run(Task task) {
  start(task);
  finish();
}

void Mutex::with_lock(const Task &task) {
  wait_until([this] { return !held_.exchange(true); });
  task();
  held_ = false;
}
