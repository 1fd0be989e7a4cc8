//! Kernels and host functions.

use crate::{faults, stream};
use sim_common::abi::{Array, HostFunction, KernelBody};
use sim_common::error::Result;
use std::ffi::CString;
use std::sync::Arc;

/// Both a `CUfunction` and a `CUkernel`.
pub struct Function {
    pub name: CString,
    pub body: KernelBody,
    pub argument_sizes: Vec<usize>,
}

impl Function {
    /// # Safety
    /// `arguments` holds the address of each argument.
    pub unsafe fn launch(&'static self, stream: usize, arguments: Array<usize>) -> Result {
        faults::wait_if_held(&self.name);
        let copy = |(address, &bytes): (usize, &usize)| {
            // The element type aligns the copy for any argument.
            let mut copy = vec![0u128; bytes.div_ceil(size_of::<u128>())];
            // SAFETY: the caller's promise; the copy is at least as long.
            unsafe {
                std::ptr::copy_nonoverlapping(address as *const u8, copy.as_mut_ptr().cast(), bytes)
            };
            copy
        };
        // SAFETY: the caller's promise.
        let addresses = unsafe { arguments.to_vec(self.argument_sizes.len()) };
        let copies: Vec<_> = addresses
            .into_iter()
            .zip(&self.argument_sizes)
            .map(copy)
            .collect();
        let work = move || {
            let addresses: Vec<_> = copies.iter().map(|copy| copy.as_ptr() as usize).collect();
            (self.body)(Array::of(&addresses))
        };
        stream::submit(stream, Arc::new(work))
    }
}

pub fn launch_host_function(stream: usize, function: HostFunction, data: usize) -> Result {
    let work = move || {
        function(data);
        0
    };
    stream::submit(stream, Arc::new(work))
}
