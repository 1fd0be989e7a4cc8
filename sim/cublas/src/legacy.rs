//! A token of the `cublas.h` API, which keeps one hidden handle.

use crate::handle::RawHandle;
use crate::vector::{self, Vector};
use sim_common::error::{Code, Result, status_of};
use sim_common::exports;
use std::cell::Cell;
use std::sync::Mutex;

static HANDLE: Mutex<Option<RawHandle>> = Mutex::new(None);

thread_local!(static LAST_STATUS: Cell<Code> = const { Cell::new(0) });

fn hidden_handle() -> Result<RawHandle> {
    let mut handle = HANDLE.lock().unwrap();
    match *handle {
        Some(handle) => Ok(handle),
        None => Ok(*handle.insert(RawHandle::create()?)),
    }
}

exports! {
    via status_of;
    fn cublasInit() { hidden_handle().map(drop) }
    fn cublasShutdown() { HANDLE.lock().unwrap().take().map_or(Ok(()), RawHandle::destroy) }
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetError() -> Code {
    LAST_STATUS.take()
}

#[unsafe(no_mangle)]
extern "C" fn cublasSaxpy(n: i32, alpha: f32, x: usize, incx: i32, y: usize, incy: i32) {
    let (x, y) = (Vector::new(x, n, incx), Vector::new(y, n, incy));
    LAST_STATUS.set(status_of(|| {
        vector::axpy(hidden_handle()?.get()?, &raw const alpha as usize, x, y)
    }));
}
