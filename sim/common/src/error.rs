//! Error codes. The driver and the runtime use the same numbers.

use std::ffi::CStr;

pub type Code = i32;
pub type Result<T = ()> = std::result::Result<T, Code>;

pub fn check(code: Code) -> Result {
    if code == 0 { Ok(()) } else { Err(code) }
}

/// The status that a C function with this body returns.
pub fn status_of(body: impl FnOnce() -> Result) -> Code {
    body().err().unwrap_or(0)
}

pub fn require(condition: bool, otherwise: Code) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub struct Description {
    pub driver_name: &'static CStr,
    pub runtime_name: &'static CStr,
    pub text: &'static CStr,
}

macro_rules! errors {
    ($($name:ident = $code:literal, $runtime_name:literal, $text:literal;)*) => {
        $(pub const $name: Code = $code;)*

        pub fn describe(code: Code) -> Option<Description> {
            let (driver_name, runtime_name, text) = match code {
                0 => (c"CUDA_SUCCESS", c"cudaSuccess", c"no error"),
                $($code => ($crate::c_str!("CUDA_ERROR_", stringify!($name)), $runtime_name, $text),)*
                _ => return None,
            };
            Some(Description { driver_name, runtime_name, text })
        }
    };
}

errors! {
    INVALID_VALUE = 1, c"cudaErrorInvalidValue", c"invalid argument";
    OUT_OF_MEMORY = 2, c"cudaErrorMemoryAllocation", c"out of memory";
    NOT_INITIALIZED = 3, c"cudaErrorInitializationError", c"initialization error";
    DEINITIALIZED = 4, c"cudaErrorCudartUnloading", c"driver shutting down";
    INVALID_DIRECTION = 21, c"cudaErrorInvalidMemcpyDirection", c"invalid copy direction";
    NO_DRIVER = 35, c"cudaErrorInsufficientDriver", c"no driver was found";
    UNKNOWN_KERNEL = 98, c"cudaErrorInvalidDeviceFunction", c"invalid device function";
    INVALID_DEVICE = 101, c"cudaErrorInvalidDevice", c"invalid device ordinal";
    INVALID_CONTEXT = 201, c"cudaErrorDeviceUninitialized", c"invalid device context";
    INVALID_HANDLE = 400, c"cudaErrorInvalidResourceHandle", c"invalid resource handle";
    ILLEGAL_STATE = 401, c"cudaErrorIllegalState", c"not possible in the present state";
    NOT_FOUND = 500, c"cudaErrorSymbolNotFound", c"named symbol not found";
    NOT_READY = 600, c"cudaErrorNotReady", c"device not ready";
    ILLEGAL_ADDRESS = 700, c"cudaErrorIllegalAddress", c"an illegal memory access was encountered";
    CONTEXT_IS_DESTROYED = 709, c"cudaErrorContextIsDestroyed", c"context is destroyed";
    ASSERT = 710, c"cudaErrorAssert", c"device-side assert triggered";
    LAUNCH_FAILED = 719, c"cudaErrorLaunchFailure", c"unspecified launch failure";
    STREAM_CAPTURE_UNSUPPORTED = 900, c"cudaErrorStreamCaptureUnsupported", c"not permitted during a capture";
    STREAM_CAPTURE_INVALIDATED = 901, c"cudaErrorStreamCaptureInvalidated", c"an earlier error broke the capture";
    STREAM_CAPTURE_MERGE = 902, c"cudaErrorStreamCaptureMerge", c"two captures would merge";
    STREAM_CAPTURE_UNMATCHED = 903, c"cudaErrorStreamCaptureUnmatched", c"another stream began the capture";
    STREAM_CAPTURE_UNJOINED = 904, c"cudaErrorStreamCaptureUnjoined", c"captured work was not joined";
    STREAM_CAPTURE_ISOLATION = 905, c"cudaErrorStreamCaptureIsolation", c"a capture would depend on outside work";
    STREAM_CAPTURE_IMPLICIT = 906, c"cudaErrorStreamCaptureImplicit", c"the legacy stream would depend on a capture";
    CAPTURED_EVENT = 907, c"cudaErrorCapturedEvent", c"the event was recorded in a capture";
    STREAM_CAPTURE_WRONG_THREAD = 908, c"cudaErrorStreamCaptureWrongThread", c"another thread began the capture";
}
