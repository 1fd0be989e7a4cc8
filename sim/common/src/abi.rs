//! The C boundary. Addresses and opaque handles are plain `usize`; the pointers that get
//! dereferenced have types here, whose contracts the C caller upholds.

use crate::error::{Code, INVALID_VALUE, Result};
use std::ffi::{CStr, c_char};

pub type KernelBody = extern "C" fn(arguments: Array<usize>) -> Code;
pub type HostFunction = extern "C" fn(data: usize);

/// A result parameter: null, or valid for a write.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn set(self, value: T) -> Result {
        if self.0.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: the type's contract.
        unsafe { self.0.write(value) };
        Ok(())
    }

    pub fn set_if_wanted(self, value: T) {
        let _ = self.set(value);
    }

    /// The result of a C function that has one result parameter.
    pub fn receive(call: impl FnOnce(Self) -> Result) -> Result<T>
    where
        T: Default,
    {
        let mut value = T::default();
        call(Self(&raw mut value))?;
        Ok(value)
    }
}

/// An array parameter whose length is known from elsewhere.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Array<T>(*const T);

impl<T: Copy> Array<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn of(elements: &[T]) -> Self {
        Self(elements.as_ptr())
    }

    /// # Safety
    /// The array has at least `length` elements.
    pub unsafe fn to_vec(self, length: usize) -> Vec<T> {
        // SAFETY: the caller's promise.
        (0..length).map(|i| unsafe { *self.0.add(i) }).collect()
    }
}

/// A string parameter or result: not null, and terminated.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub const fn of(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn get(&self) -> &CStr {
        // SAFETY: the type's contract.
        unsafe { CStr::from_ptr(self.0) }
    }
}

/// Which stream a null stream argument means.
#[derive(Clone, Copy, PartialEq)]
pub enum DefaultStream {
    Legacy,
    PerThread,
}

/// Exports C functions that return a status, which `$boundary` makes from the body's `Result`.
/// `fn name | twin [default] (..)` adds the per-thread twin; `default` tells the two apart.
#[macro_export]
macro_rules! exports {
    (via $boundary:path; $(fn $name:ident $(| $twin:ident [$default:ident])? ($($parameters:tt)*) $body:block)*) => {
        $($crate::exports!(@each $boundary, $name $($twin $default)?, ($($parameters)*) $body);)*
    };
    (@each $boundary:path, $name:ident, $parameters:tt $body:block) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name $parameters -> i32 {
            $boundary(|| $body)
        }
    };
    (@each $boundary:path, $name:ident $twin:ident $default:ident, $parameters:tt $body:block) => {
        $crate::exports!(@each $boundary, $name, $parameters {
            let $default = $crate::abi::DefaultStream::Legacy;
            $body
        });
        $crate::exports!(@each $boundary, $twin, $parameters {
            let $default = $crate::abi::DefaultStream::PerThread;
            $body
        });
    };
}

/// `concat!` for C strings.
#[macro_export]
macro_rules! c_str {
    ($($part:expr),*) => {
        std::ffi::CStr::from_bytes_with_nul(concat!($($part,)* "\0").as_bytes()).unwrap()
    };
}

/// `CUDA_HOST_NODE_PARAMS`.
#[repr(C)]
pub struct HostNode {
    pub function: HostFunction,
    pub data: usize,
}

/// The start of `CUgraphNodeParams`.
#[repr(C)]
pub struct NodeParameters {
    pub kind: u32,
    reserved: [u32; 3],
    pub event: usize,
}

/// `CUlaunchAttribute`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchAttribute {
    id: u32,
    value: [usize; 8],
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: usize,
    pub attributes: Array<LaunchAttribute>,
    pub attribute_count: u32,
}

impl LaunchConfig {
    /// Those that the launch records. All other attributes are ignored.
    pub fn events(&self) -> impl Iterator<Item = usize> {
        const PROGRAMMATIC_EVENT: u32 = 7;
        const LAUNCH_COMPLETION_EVENT: u32 = 12;
        // SAFETY: the C contract.
        let attributes = unsafe { self.attributes.to_vec(self.attribute_count as usize) };
        attributes
            .into_iter()
            .filter(|attribute| {
                matches!(attribute.id, PROGRAMMATIC_EVENT | LAUNCH_COMPLETION_EVENT)
            })
            .map(|attribute| attribute.value[0])
    }
}
