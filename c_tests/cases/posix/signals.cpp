// Signal handlers that interrupt a CUDA call.
#include <pthread.h>
#include <signal.h>

#include "device.h"

// The interrupted call never returns, so nothing may wait for it.
CASE(exit_from_a_signal_handler_inside_a_call) {
  static cublasHandle_t handle = new_handle();
  static Gate gate;
  cudaStream_t stream = new_stream();
  Dot dot;
  OK(cublasSetStream(handle, stream));
  EXPECT(dot.is_right(handle));
  atexit([] {
    OK(cublasDestroy(handle));
    puts("released");
  });
  signal(SIGUSR1, [](int) {
    gate.open();
    exit(0);
  });

  gate.close(stream);
  Thread([main_thread = pthread_self()] {
    sleep_ms(kPatienceMs);
    pthread_kill(main_thread, SIGUSR1);
  });
  dot.is_right(handle);
  REQUIRE(!"the call returned");
}
