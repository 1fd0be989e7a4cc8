//! Launching a closure as a kernel, and what it may touch.

use crate::handle::Handle;
use crate::status::{EXECUTION_FAILED, INVALID_VALUE};
use sim_common::abi::{Array, DefaultStream, Text};
use sim_common::client::{self, Driver};
use sim_common::error::{Code, ILLEGAL_ADDRESS, Result, require, status_of};
use std::ffi::CStr;
use std::sync::OnceLock;

/// One for each place that launches: it remembers the function made for that closure's type.
pub struct Kernel {
    name: &'static CStr,
    function: OnceLock<usize>,
}

impl Kernel {
    pub const fn new(name: &'static CStr) -> Self {
        Self {
            name,
            function: OnceLock::new(),
        }
    }

    pub fn launch<F: Fn() -> Result + Copy + Send>(
        &self,
        driver: &Driver,
        stream: usize,
        body: F,
    ) -> Result {
        extern "C" fn run<F: Fn() -> Result>(arguments: Array<usize>) -> Code {
            // SAFETY: the only argument is the driver's copy of an `F`.
            let body = unsafe { &*(arguments.to_vec(1)[0] as *const F) };
            status_of(body)
        }
        let create = || {
            (driver.simCreateFunction)(
                Text::of(self.name),
                run::<F>,
                Array::of(&[size_of::<F>()]),
                1,
            )
        };
        let function = *self.function.get_or_init(create);
        let arguments = [&raw const body as usize];
        driver
            .cuLaunchKernel(
                function,
                1,
                1,
                1,
                1,
                1,
                1,
                0,
                stream,
                Array::of(&arguments),
                0,
            )
            .map_err(|_| EXECUTION_FAILED)
    }
}

/// `count` floats of device memory, for use inside a kernel.
pub fn floats(address: usize, count: usize) -> Result<&'static mut [f32]> {
    if count == 0 {
        return Ok(&mut []);
    }
    let host =
        (client::loaded(DefaultStream::Legacy)?.simDeviceRange)(address, count.saturating_mul(4));
    require(host != 0 && host.is_multiple_of(4), ILLEGAL_ADDRESS)?;
    // SAFETY: the range is inside an allocation, which outlives the kernel. Only a racy program
    // has it written meanwhile, and wrong numbers are what that program is meant to get.
    Ok(unsafe { std::slice::from_raw_parts_mut(host as *mut f32, count) })
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Value(f32),
    OnDevice(usize),
}

impl Scalar {
    /// In host mode this reads the scalar at once, and segfaults on device memory.
    pub fn new(handle: &Handle, address: usize) -> Result<Self> {
        require(address != 0, INVALID_VALUE)?;
        if handle.scalars_on_device() {
            return Ok(Self::OnDevice(address));
        }
        // SAFETY: the C contract.
        Ok(Self::Value(unsafe {
            (address as *const f32).read_volatile()
        }))
    }

    pub fn load(self) -> Result<f32> {
        match self {
            Self::Value(value) => Ok(value),
            Self::OnDevice(address) => Ok(floats(address, 1)?[0]),
        }
    }
}
