/* The simulator's cuBLASLt only tells its version. */
#ifndef SIM_CUBLAS_LT_H
#define SIM_CUBLAS_LT_H
#include "cublas_api.h"

SIM_API cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value);
#endif
