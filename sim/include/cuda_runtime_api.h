/* The part of the runtime API that the simulator implements. */
#ifndef SIM_CUDA_RUNTIME_API_H
#define SIM_CUDA_RUNTIME_API_H
#include "sim_types.h"

#define CUDART_VERSION 13000

typedef enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorCudartUnloading = 4,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidMemcpyDirection = 21,
  cudaErrorInsufficientDriver = 35,
  cudaErrorInvalidDeviceFunction = 98,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorDeviceUninitialized = 201,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorIllegalState = 401,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorContextIsDestroyed = 709,
  cudaErrorAssert = 710,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorStreamCaptureUnsupported = 900,
  cudaErrorStreamCaptureInvalidated = 901,
  cudaErrorStreamCaptureMerge = 902,
  cudaErrorStreamCaptureUnmatched = 903,
  cudaErrorStreamCaptureUnjoined = 904,
  cudaErrorStreamCaptureIsolation = 905,
  cudaErrorStreamCaptureImplicit = 906,
  cudaErrorCapturedEvent = 907,
  cudaErrorStreamCaptureWrongThread = 908,
  cudaErrorUnknown = 999
} cudaError_t;

typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphNode_st *cudaGraphNode_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef void (*cudaHostFn_t)(void *data);

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
#endif
} dim3;

typedef enum { cudaLaunchAttributeProgrammaticEvent = 7, cudaLaunchAttributePriority = 8 } cudaLaunchAttributeID;
typedef struct cudaLaunchAttribute_st {
  cudaLaunchAttributeID id;
  union {
    char pad[64];
    int priority;
    struct {
      cudaEvent_t event;
    } programmaticEvent;
  } val;
} cudaLaunchAttribute;

typedef struct cudaLaunchConfig_st {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute *attrs;
  unsigned numAttrs;
} cudaLaunchConfig_t;

#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2
#define cudaEventRecordExternal 1
#define cudaEventWaitExternal 1
#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaMemAttachGlobal 1

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount = 16, cudaDevAttrPageableMemoryAccess = 88 };
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed
};
enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated
};

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define cudaMemcpy cudaMemcpy_ptds
#define cudaMemset cudaMemset_ptds
#define cudaMemcpyAsync cudaMemcpyAsync_ptsz
#define cudaMemsetAsync cudaMemsetAsync_ptsz
#define cudaMallocAsync cudaMallocAsync_ptsz
#define cudaFreeAsync cudaFreeAsync_ptsz
#define cudaStreamSynchronize cudaStreamSynchronize_ptsz
#define cudaStreamQuery cudaStreamQuery_ptsz
#define cudaStreamWaitEvent cudaStreamWaitEvent_ptsz
#define cudaEventRecord cudaEventRecord_ptsz
#define cudaEventRecordWithFlags cudaEventRecordWithFlags_ptsz
#define cudaLaunchKernel cudaLaunchKernel_ptsz
#define cudaLaunchKernelExC cudaLaunchKernelExC_ptsz
#define cudaLaunchHostFunc cudaLaunchHostFunc_ptsz
#define cudaStreamBeginCapture cudaStreamBeginCapture_ptsz
#define cudaStreamEndCapture cudaStreamEndCapture_ptsz
#define cudaStreamIsCapturing cudaStreamIsCapturing_ptsz
#define cudaGraphLaunch cudaGraphLaunch_ptsz
#endif

SIM_API const char *cudaGetErrorName(cudaError_t error);
SIM_API const char *cudaGetErrorString(cudaError_t error);
SIM_API cudaError_t cudaGetLastError(void);
SIM_API cudaError_t cudaPeekAtLastError(void);
SIM_API cudaError_t cudaRuntimeGetVersion(int *version);
SIM_API cudaError_t cudaDriverGetVersion(int *version);
SIM_API cudaError_t cudaGetDeviceCount(int *count);
SIM_API cudaError_t cudaGetDevice(int *device);
SIM_API cudaError_t cudaSetDevice(int device);
SIM_API cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);
SIM_API cudaError_t cudaDeviceSynchronize(void);
SIM_API cudaError_t cudaDeviceReset(void);

SIM_API cudaError_t cudaMalloc(void **pointer, size_t bytes);
SIM_API cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags SIM_DEFAULT(cudaMemAttachGlobal));
SIM_API cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream);
SIM_API cudaError_t cudaMallocHost(void **pointer, size_t bytes);
SIM_API cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags);
SIM_API cudaError_t cudaFree(void *pointer);
SIM_API cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream);
SIM_API cudaError_t cudaFreeHost(void *pointer);
SIM_API cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
SIM_API cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);
SIM_API cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                                    cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaMemset(void *to, int value, size_t bytes);
SIM_API cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream SIM_DEFAULT(0));

SIM_API cudaError_t cudaStreamCreate(cudaStream_t *stream);
SIM_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
SIM_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
SIM_API cudaError_t cudaStreamDestroy(cudaStream_t stream);
SIM_API cudaError_t cudaStreamSynchronize(cudaStream_t stream);
SIM_API cudaError_t cudaStreamQuery(cudaStream_t stream);
SIM_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags SIM_DEFAULT(0));
SIM_API cudaError_t cudaEventCreate(cudaEvent_t *event);
SIM_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
SIM_API cudaError_t cudaEventDestroy(cudaEvent_t event);
SIM_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream SIM_DEFAULT(0));
SIM_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags);
SIM_API cudaError_t cudaEventQuery(cudaEvent_t event);
SIM_API cudaError_t cudaEventSynchronize(cudaEvent_t event);
SIM_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data);
SIM_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *host_stub, void **args);
SIM_API cudaError_t cudaLaunchKernel(const void *host_stub, dim3 grid, dim3 block, void **args, size_t shared_bytes,
                                     cudaStream_t stream);

SIM_API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
SIM_API cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
SIM_API cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status);
SIM_API cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode);
SIM_API cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
SIM_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                         unsigned long long flags SIM_DEFAULT(0));
SIM_API cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
SIM_API cudaError_t cudaGraphDestroy(cudaGraph_t graph);
SIM_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);
#endif
