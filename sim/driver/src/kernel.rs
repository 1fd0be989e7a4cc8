//! Kernels and host functions.

use crate::objects::Work;
use crate::{faults, stream};
use sim_common::abi::{Array, HostFunction, KernelBody};
use sim_common::error::Result;
use sim_common::os;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Both a `CUfunction` and a `CUkernel`.
pub struct Function {
    name: CString,
    body: KernelBody,
    argument_sizes: Vec<usize>,
    is_unloaded: AtomicBool,
}

impl Function {
    pub fn new(name: &CStr, body: KernelBody, argument_sizes: Vec<usize>) -> &'static Self {
        Box::leak(Box::new(Self {
            name: name.into(),
            body,
            argument_sizes,
            is_unloaded: AtomicBool::new(false),
        }))
    }

    /// Crashes once the function has been unloaded, as the handle would then dangle.
    pub fn name(&self) -> &CStr {
        if self.is_unloaded.load(Relaxed) {
            os::crash();
        }
        &self.name
    }

    pub fn unload(&self) {
        self.is_unloaded.store(true, Relaxed);
    }

    /// # Safety
    /// `arguments` holds the address of each argument.
    pub unsafe fn launch(&'static self, stream: usize, arguments: Array<usize>) -> Result {
        faults::wait_if_held(self.name());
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

pub fn host_work(function: HostFunction, data: usize) -> Work {
    Arc::new(move || {
        function(data);
        0
    })
}
