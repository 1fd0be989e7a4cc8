//! The core of a runtime: finding the driver and binding primary contexts lazily. cudart, cuBLAS
//! and cuFFT each link a private copy, as NVIDIA's do.

use crate::abi::{Array, DefaultStream, HostFunction, KernelBody, LaunchConfig, Out, Text};
use crate::error::{self, Code, Result, check, require};
use crate::os::{self, Teardown};
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const DEVICE_COUNT: usize = 2;

type GetProcAddress = extern "C" fn(Text, Out<usize>, i32, u64, usize) -> Code;

fn fetch(get: GetProcAddress, name: &'static CStr, version: i32, flags: u64) -> Result<usize> {
    let function =
        Out::receive(|function| check(get(Text::of(name), function, version, flags, 0)))?;
    require(function != 0, error::NO_DRIVER)?;
    Ok(function)
}

macro_rules! driver_functions {
    (
        $($name:ident @ $version:literal ($($parameter:ident: $type:ty),*);)*
        [$($extension:ident: $signature:ty;)*]
    ) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $($name: extern "C" fn($($type),*) -> Code,)*
            $(pub $extension: $signature,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments, clippy::missing_transmute_annotations)]
        impl Driver {
            fn fetch(get: GetProcAddress, flags: u64) -> Result<Self> {
                let find = |name, version| fetch(get, name, version, flags);
                // SAFETY: each name has the listed signature in the listed version.
                unsafe {
                    Ok(Self {
                        $($name: std::mem::transmute(find($crate::c_str!(stringify!($name)), $version)?),)*
                        $($extension: std::mem::transmute(find($crate::c_str!(stringify!($extension)), 13000)?),)*
                    })
                }
            }

            $(pub fn $name(&self, $($parameter: $type),*) -> Result {
                check((self.$name)($($parameter),*))
            })*
        }
    };
}

driver_functions! {
    cuInit @ 2000 (flags: u32);
    cuDriverGetVersion @ 2020 (version: Out<i32>);
    cuDeviceGetCount @ 2000 (count: Out<i32>);
    cuDeviceGetAttribute @ 2000 (value: Out<i32>, attribute: i32, device: i32);
    cuDevicePrimaryCtxRetain @ 7000 (context: Out<usize>, device: i32);
    cuDevicePrimaryCtxReset @ 11000 (device: i32);
    cuCtxGetCurrent @ 4000 (context: Out<usize>);
    cuCtxSetCurrent @ 4000 (context: usize);
    cuCtxGetDevice @ 2000 (device: Out<i32>);
    cuCtxGetId @ 12000 (context: usize, id: Out<u64>);
    cuCtxSynchronize @ 13000 (context: usize);
    cuMemAlloc @ 3020 (pointer: Out<usize>, bytes: usize);
    cuMemAllocManaged @ 6000 (pointer: Out<usize>, bytes: usize, flags: u32);
    cuMemAllocAsync @ 11020 (pointer: Out<usize>, bytes: usize, stream: usize);
    cuMemHostAlloc @ 2020 (pointer: Out<usize>, bytes: usize, flags: u32);
    cuMemFree @ 3020 (pointer: usize);
    cuMemFreeAsync @ 11020 (pointer: usize, stream: usize);
    cuMemFreeHost @ 2000 (pointer: usize);
    cuMemGetInfo @ 3020 (free: Out<usize>, total: Out<usize>);
    cuPointerGetAttributes @ 7000 (count: u32, attributes: Array<i32>, values: Array<usize>, pointer: usize);
    cuMemcpy @ 7000 (to: usize, from: usize, bytes: usize);
    cuMemcpyHtoD @ 7000 (to: usize, from: usize, bytes: usize);
    cuMemcpyDtoH @ 7000 (to: usize, from: usize, bytes: usize);
    cuMemcpyDtoD @ 7000 (to: usize, from: usize, bytes: usize);
    cuMemcpyAsync @ 7000 (to: usize, from: usize, bytes: usize, stream: usize);
    cuMemcpyHtoDAsync @ 7000 (to: usize, from: usize, bytes: usize, stream: usize);
    cuMemcpyDtoHAsync @ 7000 (to: usize, from: usize, bytes: usize, stream: usize);
    cuMemcpyDtoDAsync @ 7000 (to: usize, from: usize, bytes: usize, stream: usize);
    cuMemsetD8 @ 7000 (to: usize, value: u8, count: usize);
    cuMemsetD8Async @ 7000 (to: usize, value: u8, count: usize, stream: usize);
    cuStreamCreate @ 2000 (stream: Out<usize>, flags: u32);
    cuStreamCreateWithPriority @ 5050 (stream: Out<usize>, flags: u32, priority: i32);
    cuStreamDestroy @ 4000 (stream: usize);
    cuStreamSynchronize @ 7000 (stream: usize);
    cuStreamQuery @ 7000 (stream: usize);
    cuStreamWaitEvent @ 7000 (stream: usize, event: usize, flags: u32);
    cuEventCreate @ 2000 (event: Out<usize>, flags: u32);
    cuEventDestroy @ 4000 (event: usize);
    cuEventRecord @ 7000 (event: usize, stream: usize);
    cuEventRecordWithFlags @ 11010 (event: usize, stream: usize, flags: u32);
    cuEventQuery @ 2000 (event: usize);
    cuEventSynchronize @ 2000 (event: usize);
    cuLaunchHostFunc @ 10000 (stream: usize, function: HostFunction, data: usize);
    cuLaunchKernel @ 7000 (
        function: usize, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: usize, arguments: Array<usize>, extra: usize
    );
    cuLaunchKernelEx @ 11060 (config: &LaunchConfig, function: usize, arguments: Array<usize>, extra: usize);
    cuStreamBeginCapture @ 10010 (stream: usize, mode: i32);
    cuStreamEndCapture @ 10000 (stream: usize, graph: Out<usize>);
    cuStreamIsCapturing @ 10000 (stream: usize, status: Out<i32>);
    cuThreadExchangeStreamCaptureMode @ 10010 (mode: &mut i32);
    cuGraphGetNodes @ 10000 (graph: usize, nodes: usize, count: &mut usize);
    cuGraphInstantiateWithFlags @ 11040 (executable: Out<usize>, graph: usize, flags: u64);
    cuGraphLaunch @ 10000 (executable: usize, stream: usize);
    cuGraphDestroy @ 10000 (graph: usize);
    cuGraphExecDestroy @ 10000 (executable: usize);
    [
        simCreateFunction: extern "C" fn(Text, KernelBody, Array<usize>, usize) -> usize;
        simDevicePointer: extern "C" fn(usize) -> usize;
        simDeviceRange: extern "C" fn(usize, usize) -> usize;
        simFailNext: extern "C" fn(Text, i32);
        simHoldNextLaunch: extern "C" fn(Text);
        simShouldFail: extern "C" fn(Text) -> bool;
        simSetFreeMemory: extern "C" fn(usize);
        simCountHandles: extern "C" fn(isize);
        simLiveObjects: extern "C" fn(Text) -> usize;
    ]
}

pub static TEARDOWN: Teardown = Teardown::new(libcudart_static_teardown);

/// Named as the internals of NVIDIA's static runtime are, and with an import that is typical of it.
#[unsafe(no_mangle)]
extern "C" fn libcudart_static_teardown() {
    #[cfg(target_os = "linux")]
    std::hint::black_box(libc::dlvsym as *const ());
    TEARDOWN.finish();
}

fn load() -> Result<[Driver; 2]> {
    // SAFETY: the driver has no initialisers, is never unloaded, and the symbol has this type.
    let first: GetProcAddress = unsafe {
        let library = libloading::Library::new(os::DRIVER_FILE).map_err(|_| error::NO_DRIVER)?;
        let library = std::mem::ManuallyDrop::new(library);
        *library
            .get("cuGetProcAddress_v2")
            .map_err(|_| error::NO_DRIVER)?
    };
    let own = fetch(first, c"cuGetProcAddress", 12000, 0)?;
    // SAFETY: that is its type since version 12000.
    let get = unsafe { std::mem::transmute::<usize, GetProcAddress>(own) };
    Ok([Driver::fetch(get, 0)?, Driver::fetch(get, 2)?])
}

/// The driver's functions, without starting it.
pub fn loaded(default: DefaultStream) -> Result<&'static Driver> {
    static DRIVERS: OnceLock<Result<[Driver; 2]>> = OnceLock::new();
    match DRIVERS.get_or_init(load) {
        Ok(drivers) => Ok(&drivers[default as usize]),
        Err(code) => Err(*code),
    }
}

/// The driver, initialised.
pub fn started() -> Result<&'static Driver> {
    static STARTED: OnceLock<Result> = OnceLock::new();
    TEARDOWN.register();
    require(!TEARDOWN.is_done(), error::DEINITIALIZED)?;
    let driver = loaded(DefaultStream::Legacy)?;
    (*STARTED.get_or_init(|| driver.cuInit(0)))?;
    Ok(driver)
}

/// The driver, with a live context current on this thread.
pub fn bound() -> Result<&'static Driver> {
    let driver = started()?;
    driver.bind()?;
    Ok(driver)
}

impl Driver {
    pub fn current_context(&self) -> Result<usize> {
        Out::receive(|context| self.cuCtxGetCurrent(context))
    }

    pub fn current_device(&self) -> Result<i32> {
        match Out::receive(|device| self.cuCtxGetDevice(device)) {
            Err(error::INVALID_CONTEXT) => Ok(0),
            other => other,
        }
    }

    pub fn context_id(&self, context: usize) -> Result<u64> {
        Out::receive(|id| self.cuCtxGetId(context, id))
    }

    /// The device's primary context, retained anew after a reset.
    pub fn primary_context(&self, device: i32) -> Result<usize> {
        static RETAINED: [AtomicUsize; DEVICE_COUNT] =
            [const { AtomicUsize::new(0) }; DEVICE_COUNT];
        let retained = RETAINED.get(device as usize).ok_or(error::INVALID_DEVICE)?;
        let mut context = retained.load(Relaxed);
        if context == 0 || self.context_id(context).is_err() {
            context = Out::receive(|context| self.cuDevicePrimaryCtxRetain(context, device))?;
            retained.store(context, Relaxed);
        }
        Ok(context)
    }

    /// Makes sure that a live context is current, and returns its unique id.
    pub fn bind(&self) -> Result<u64> {
        let context = self.current_context()?;
        if context == 0 {
            self.cuCtxSetCurrent(self.primary_context(0)?)?;
        } else if let Ok(id) = self.context_id(context) {
            return Ok(id);
        } else {
            self.primary_context(self.current_device()?)?;
        }
        self.context_id(0)
    }
}
