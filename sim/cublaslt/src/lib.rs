//! The simulated cuBLASLt, which only tells its version.

use sim_common::abi::Out;
use sim_common::version;

#[unsafe(no_mangle)]
extern "C" fn cublasLtGetProperty(property: i32, value: Out<i32>) -> i32 {
    const INVALID_VALUE: i32 = 7;
    version::property(property)
        .and_then(|found| value.set(found).ok())
        .map_or(INVALID_VALUE, |()| 0)
}
