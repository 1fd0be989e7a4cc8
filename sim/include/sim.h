/* The simulator's extensions, which come with the runtime. */
#ifndef SIM_H
#define SIM_H
#include "sim_types.h"

/* What stands in for a kernel's machine code. */
typedef struct {
  int (*body)(void **args);
  const size_t *arg_sizes;
  size_t arg_count;
} simKernelCode;

/* The runtime's, which nvcc's code calls for each kernel. The last six arguments are ignored. */
SIM_API void __cudaRegisterFunction(void **file, const void *host_stub, const simKernelCode *code, const char *name,
                                    int, void *, void *, void *, void *, void *);

/* After this, cudaLaunchKernel(host_stub, ...) copies the arguments and runs `body` once on the
 * stream's worker. A nonzero result becomes the context's sticky error. */
static inline void simRegisterKernel(const void *host_stub, const char *mangled_name, int (*body)(void **args),
                                     const size_t *arg_sizes, size_t arg_count) {
  const simKernelCode code = {body, arg_sizes, arg_count};
  __cudaRegisterFunction(NULL, host_stub, &code, mangled_name, -1, NULL, NULL, NULL, NULL, NULL);
}

/* The host address behind a device pointer; the pointer itself for pinned and managed memory.
 * NULL for any other address and, inside a kernel, for the device memory of another context. */
SIM_API void *simDevicePointer(const void *device_ptr);

/* The next `count` calls of `function` run out of memory. It is one of cublasCreate_v2,
 * cuEventCreate, cuStreamCreate, cuMemAlloc_v2 and cuMemHostAlloc. */
SIM_API void simFailNext(const char *function, int count);
enum { SIM_EVERY_CALL = 1 << 30 };

/* The next launch of the kernel with this name waits on the host until this is called again, which
 * may be with "". A deep GEMM's second kernel is gemm_split_k_reduce_kernel. */
SIM_API void simHoldNextLaunch(const char *kernel);

/* Leaves `bytes` free on each device. */
SIM_API void simSetFreeMemory(size_t bytes);

/* How many were created and not destroyed: `kind` is "handle", "stream" or "event". */
SIM_API size_t simLiveObjects(const char *kind);
#endif
