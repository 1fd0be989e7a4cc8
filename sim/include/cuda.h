/* The part of the driver API that the simulator implements. */
#ifndef SIM_CUDA_H
#define SIM_CUDA_H
#include "sim_types.h"

#define CUDA_VERSION 13000

typedef enum cudaError_enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NOT_INITIALIZED = 3,
  CUDA_ERROR_DEINITIALIZED = 4,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_INVALID_DEVICE = 101,
  CUDA_ERROR_INVALID_CONTEXT = 201,
  CUDA_ERROR_INVALID_HANDLE = 400,
  CUDA_ERROR_ILLEGAL_STATE = 401,
  CUDA_ERROR_NOT_FOUND = 500,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700,
  CUDA_ERROR_CONTEXT_IS_DESTROYED = 709,
  CUDA_ERROR_LAUNCH_FAILED = 719,
  CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900,
  CUDA_ERROR_STREAM_CAPTURE_INVALIDATED = 901,
  CUDA_ERROR_UNKNOWN = 999
} CUresult;

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUkern_st *CUkernel;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUctxCreateParams_st CUctxCreateParams;
typedef struct CUgraphEdgeData_st CUgraphEdgeData;
typedef void (*CUhostFn)(void *data);
typedef struct {
  CUhostFn fn;
  void *userData;
} CUDA_HOST_NODE_PARAMS;
typedef enum { CU_GRAPH_NODE_TYPE_EMPTY = 5, CU_GRAPH_NODE_TYPE_WAIT_EVENT = 6 } CUgraphNodeType;
typedef struct {
  CUgraphNodeType type;
  int reserved[3];
  struct {
    CUevent event;
  } eventWait;
} CUgraphNodeParams;

#define CU_STREAM_LEGACY ((CUstream)0x1)
#define CU_STREAM_PER_THREAD ((CUstream)0x2)
#define CU_MEMHOSTALLOC_PORTABLE 1
#define CU_MEMHOSTALLOC_DEVICEMAP 2
enum { CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING };
enum { CU_EVENT_DEFAULT, CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING };
enum { CU_MEM_ATTACH_GLOBAL = 1 };
enum { CU_STREAM_WAIT_VALUE_GEQ, CU_STREAM_WAIT_VALUE_EQ, CU_STREAM_WAIT_VALUE_AND, CU_STREAM_WAIT_VALUE_NOR };
enum { CU_STREAM_WRITE_VALUE_DEFAULT };
enum {
  CU_GET_PROC_ADDRESS_DEFAULT,
  CU_GET_PROC_ADDRESS_LEGACY_STREAM,
  CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
};
typedef enum {
  CU_GET_PROC_ADDRESS_SUCCESS,
  CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
  CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
} CUdriverProcAddressQueryResult;
typedef enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2 } CUmemorytype;
typedef enum {
  CU_POINTER_ATTRIBUTE_CONTEXT = 1,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
  CU_POINTER_ATTRIBUTE_HOST_POINTER = 4,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12
} CUpointer_attribute;
typedef enum {
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88
} CUdevice_attribute;
typedef enum {
  CU_STREAM_CAPTURE_MODE_GLOBAL,
  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
  CU_STREAM_CAPTURE_MODE_RELAXED
} CUstreamCaptureMode;
typedef enum {
  CU_STREAM_CAPTURE_STATUS_NONE,
  CU_STREAM_CAPTURE_STATUS_ACTIVE,
  CU_STREAM_CAPTURE_STATUS_INVALIDATED
} CUstreamCaptureStatus;

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define SIM_PTSZ(name) name##_ptsz
#define SIM_PTDS(name) name##_ptds
#else
#define SIM_PTSZ(name) name
#define SIM_PTDS(name) name
#endif
#define cuGetProcAddress cuGetProcAddress_v2
#define cuCtxDestroy cuCtxDestroy_v2
#define cuCtxPushCurrent cuCtxPushCurrent_v2
#define cuCtxPopCurrent cuCtxPopCurrent_v2
#define cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2
#define cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2
#define cuMemAlloc cuMemAlloc_v2
#define cuMemFree cuMemFree_v2
#define cuMemGetInfo cuMemGetInfo_v2
#define cuMemAllocHost cuMemAllocHost_v2
#define cuStreamDestroy cuStreamDestroy_v2
#define cuEventDestroy cuEventDestroy_v2
#define cuCtxCreate cuCtxCreate_v4
#define cuGraphAddNode cuGraphAddNode_v2
#define cuGraphInstantiate cuGraphInstantiateWithFlags
#define cuMemcpy SIM_PTDS(cuMemcpy)
#define cuMemcpyHtoD SIM_PTDS(cuMemcpyHtoD_v2)
#define cuMemcpyDtoH SIM_PTDS(cuMemcpyDtoH_v2)
#define cuMemcpyDtoD SIM_PTDS(cuMemcpyDtoD_v2)
#define cuMemsetD8 SIM_PTDS(cuMemsetD8_v2)
#define cuMemcpyHtoDAsync SIM_PTSZ(cuMemcpyHtoDAsync_v2)
#define cuMemcpyDtoHAsync SIM_PTSZ(cuMemcpyDtoHAsync_v2)
#define cuMemcpyDtoDAsync SIM_PTSZ(cuMemcpyDtoDAsync_v2)
#define cuStreamWaitValue32 SIM_PTSZ(cuStreamWaitValue32_v2)
#define cuStreamWriteValue32 SIM_PTSZ(cuStreamWriteValue32_v2)
#define cuStreamBeginCapture SIM_PTSZ(cuStreamBeginCapture_v2)
#define cuStreamGetCaptureInfo SIM_PTSZ(cuStreamGetCaptureInfo_v3)
#define cuMemcpyAsync SIM_PTSZ(cuMemcpyAsync)
#define cuMemsetD8Async SIM_PTSZ(cuMemsetD8Async)
#define cuMemAllocAsync SIM_PTSZ(cuMemAllocAsync)
#define cuMemFreeAsync SIM_PTSZ(cuMemFreeAsync)
#define cuStreamSynchronize SIM_PTSZ(cuStreamSynchronize)
#define cuStreamQuery SIM_PTSZ(cuStreamQuery)
#define cuStreamGetFlags SIM_PTSZ(cuStreamGetFlags)
#define cuStreamWaitEvent SIM_PTSZ(cuStreamWaitEvent)
#define cuEventRecord SIM_PTSZ(cuEventRecord)
#define cuEventRecordWithFlags SIM_PTSZ(cuEventRecordWithFlags)
#define cuLaunchKernel SIM_PTSZ(cuLaunchKernel)
#define cuLaunchHostFunc SIM_PTSZ(cuLaunchHostFunc)
#define cuStreamEndCapture SIM_PTSZ(cuStreamEndCapture)
#define cuStreamIsCapturing SIM_PTSZ(cuStreamIsCapturing)
#define cuGraphLaunch SIM_PTSZ(cuGraphLaunch)

SIM_API CUresult cuInit(unsigned flags);
SIM_API CUresult cuDriverGetVersion(int *version);
SIM_API CUresult cuGetErrorName(CUresult error, const char **name);
SIM_API CUresult cuGetErrorString(CUresult error, const char **text);
SIM_API CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                                  CUdriverProcAddressQueryResult *found);
SIM_API CUresult cuDeviceGet(CUdevice *device, int ordinal);
SIM_API CUresult cuDeviceGetCount(int *count);
SIM_API CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device);
SIM_API CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device);
SIM_API CUresult cuDevicePrimaryCtxRelease(CUdevice device);
SIM_API CUresult cuDevicePrimaryCtxReset(CUdevice device);
SIM_API CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active);
SIM_API CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *params, unsigned flags, CUdevice device);
SIM_API CUresult cuCtxDestroy(CUcontext context);
SIM_API CUresult cuCtxPushCurrent(CUcontext context);
SIM_API CUresult cuCtxPopCurrent(CUcontext *context);
SIM_API CUresult cuCtxGetCurrent(CUcontext *context);
SIM_API CUresult cuCtxSetCurrent(CUcontext context);
SIM_API CUresult cuCtxGetDevice(CUdevice *device);
SIM_API CUresult cuCtxGetId(CUcontext context, unsigned long long *id);
SIM_API CUresult cuCtxSynchronize(void);
SIM_API CUresult cuCtxSynchronize_v2(CUcontext context);

SIM_API CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes);
SIM_API CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags);
SIM_API CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t bytes, CUstream stream);
SIM_API CUresult cuMemAllocHost(void **pointer, size_t bytes);
SIM_API CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags);
SIM_API CUresult cuMemFree(CUdeviceptr pointer);
SIM_API CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream);
SIM_API CUresult cuMemFreeHost(void *pointer);
SIM_API CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes);
SIM_API CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                        CUdeviceptr pointer);
SIM_API CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes);
SIM_API CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes);
SIM_API CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes);
SIM_API CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes);
SIM_API CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream);
SIM_API CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream);
SIM_API CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream);
SIM_API CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream);
SIM_API CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count);
SIM_API CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream);

SIM_API CUresult cuStreamCreate(CUstream *stream, unsigned flags);
SIM_API CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority);
SIM_API CUresult cuStreamDestroy(CUstream stream);
SIM_API CUresult cuStreamSynchronize(CUstream stream);
SIM_API CUresult cuStreamQuery(CUstream stream);
SIM_API CUresult cuStreamGetFlags(CUstream stream, unsigned *flags);
SIM_API CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags);
SIM_API CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags);
SIM_API CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags);
SIM_API CUresult cuEventCreate(CUevent *event, unsigned flags);
SIM_API CUresult cuEventDestroy(CUevent event);
SIM_API CUresult cuEventRecord(CUevent event, CUstream stream);
SIM_API CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags);
SIM_API CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
SIM_API CUresult cuEventQuery(CUevent event);
SIM_API CUresult cuEventSynchronize(CUevent event);
SIM_API CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data);
SIM_API CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                CUstream stream, void **args, void **extra);
SIM_API CUresult cuFuncGetName(const char **name, CUfunction function);
SIM_API CUresult cuKernelGetName(const char **name, CUkernel kernel);
SIM_API CUresult cuModuleLoadData(CUmodule *module, const void *image);
SIM_API CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name);
SIM_API CUresult cuModuleUnload(CUmodule module);

SIM_API CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode);
SIM_API CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph);
SIM_API CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status);
SIM_API CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                        CUgraph *graph, const CUgraphNode **tails, const CUgraphEdgeData **edges,
                                        size_t *tail_count);
SIM_API CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode);
SIM_API CUresult cuGraphCreate(CUgraph *graph, unsigned flags);
SIM_API CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                    const CUDA_HOST_NODE_PARAMS *host);
SIM_API CUresult cuGraphAddEventWaitNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                         CUevent event);
SIM_API CUresult cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                           CUevent event);
SIM_API CUresult cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *parameters);
SIM_API CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count);
SIM_API CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags);
SIM_API CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream);
SIM_API CUresult cuGraphDestroy(CUgraph graph);
SIM_API CUresult cuGraphExecDestroy(CUgraphExec executable);
#endif
