//! `cublasStatus_t`.

use sim_common::error::Code;
use std::ffi::CStr;

pub const NOT_INITIALIZED: Code = 1;
pub const ALLOC_FAILED: Code = 3;
pub const INVALID_VALUE: Code = 7;
pub const MAPPING_ERROR: Code = 11;
pub const EXECUTION_FAILED: Code = 13;
pub const INTERNAL_ERROR: Code = 14;
pub const NOT_SUPPORTED: Code = 15;

pub fn name(status: Code) -> &'static CStr {
    match status {
        0 => c"CUBLAS_STATUS_SUCCESS",
        NOT_INITIALIZED => c"CUBLAS_STATUS_NOT_INITIALIZED",
        ALLOC_FAILED => c"CUBLAS_STATUS_ALLOC_FAILED",
        INVALID_VALUE => c"CUBLAS_STATUS_INVALID_VALUE",
        MAPPING_ERROR => c"CUBLAS_STATUS_MAPPING_ERROR",
        EXECUTION_FAILED => c"CUBLAS_STATUS_EXECUTION_FAILED",
        INTERNAL_ERROR => c"CUBLAS_STATUS_INTERNAL_ERROR",
        NOT_SUPPORTED => c"CUBLAS_STATUS_NOT_SUPPORTED",
        _ => c"unknown status",
    }
}
