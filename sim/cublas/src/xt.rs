//! A token of cublasXt. Its handle is no cuBLAS handle, and its matrices may be in host memory.

use crate::gemm::{self, Matrix, operands};
use crate::handle::{Handle, RawHandle};
use crate::status::{ALLOC_FAILED, INVALID_VALUE, MAPPING_ERROR, NOT_INITIALIZED};
use sim_common::abi::{Array, Out};
use sim_common::client::DEVICE_COUNT;
use sim_common::error::{Result, require, status_of};
use sim_common::exports;

/// Computes on the device that was current at its creation, whichever are selected.
pub struct XtHandle(RawHandle);

fn multiply_staged(handle: &Handle, alpha: usize, matrices: [Matrix; 3], beta: usize) -> Result {
    let driver = handle.driver()?;
    let bytes = matrices.map(|matrix| matrix.layout.span() * 4);
    let stage = Out::receive(|stage| driver.cuMemAlloc(stage, bytes.iter().sum::<usize>().max(1)));
    let stage = stage.map_err(|_| ALLOC_FAILED)?;
    let copy = |to, from, bytes| driver.cuMemcpy(to, from, bytes).map_err(|_| MAPPING_ERROR);
    let mut staged = matrices;
    let mut next = stage;
    let uploaded = staged
        .iter_mut()
        .zip(bytes)
        .try_for_each(|(matrix, bytes)| {
            copy(next, matrix.address, bytes)?;
            matrix.address = next;
            next += bytes;
            Ok(())
        });
    let result = uploaded
        .and_then(|()| gemm::multiply(handle, alpha, staged, beta, false))
        .and_then(|()| copy(matrices[2].address, staged[2].address, bytes[2]));
    let _ = driver.cuMemFree(stage);
    result
}

exports! {
    via status_of;
    fn cublasXtCreate(handle: Out<Box<XtHandle>>) { handle.set(Box::new(XtHandle(RawHandle::create()?))) }
    fn cublasXtDestroy(handle: Option<Box<XtHandle>>) { handle.ok_or(NOT_INITIALIZED)?.0.destroy() }
    fn cublasXtDeviceSelect(handle: Option<&XtHandle>, count: i32, devices: Array<i32>) {
        handle.ok_or(NOT_INITIALIZED)?;
        require(count > 0, INVALID_VALUE)?;
        // SAFETY: the C contract.
        let devices = unsafe { devices.to_vec(count as usize) };
        require(devices.iter().all(|&device| (device as usize) < DEVICE_COUNT), INVALID_VALUE)
    }
    fn cublasXtSgemm(
        handle: Option<&XtHandle>, op_a: i32, op_b: i32, m: i64, n: i64, k: i64, alpha: usize, a: usize, lda: i64,
        b: usize, ldb: i64, beta: usize, c: usize, ldc: i64
    ) {
        let handle = handle.ok_or(NOT_INITIALIZED)?.0.get()?;
        multiply_staged(handle, alpha, operands([op_a, op_b], [m, n, k], [(a, lda), (b, ldb), (c, ldc)])?, beta)
    }
}
