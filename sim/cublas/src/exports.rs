//! The C interface of cuBLAS proper.

use crate::gemm::{self, Matrix, operands};
use crate::handle::RawHandle;
use crate::status::{self, INVALID_VALUE, NOT_SUPPORTED};
use crate::vector::{self, Vector};
use sim_common::abi::{Out, Text};
use sim_common::error::{Code, Result, require, status_of};
use sim_common::{exports, version};
use std::sync::atomic::Ordering::Relaxed;

fn give<T>(result: Out<T>, value: T) -> Result {
    result.set(value).map_err(|_| INVALID_VALUE)
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusName(status: Code) -> Text {
    Text::of(status::name(status))
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString(status: Code) -> Text {
    Text::of(status::name(status))
}

macro_rules! settings {
    ($($field:ident: $get:ident $set:ident $valid:pat,)*) => {$(
        exports! {
            via status_of;
            fn $get(handle: RawHandle, value: Out<i32>) { give(value, handle.get()?.$field.load(Relaxed)) }
            fn $set(handle: RawHandle, value: i32) {
                let handle = handle.get()?;
                require(matches!(value, $valid), INVALID_VALUE)?;
                handle.$field.store(value, Relaxed);
                Ok(())
            }
        }
    )*};
}

settings! {
    pointer_mode: cublasGetPointerMode_v2 cublasSetPointerMode_v2 0..=1,
    math_mode: cublasGetMathMode cublasSetMathMode 0..=4 | 8 | 16..=20 | 24,
    atomics_mode: cublasGetAtomicsMode cublasSetAtomicsMode 0..=1,
    sm_count_target: cublasGetSmCountTarget cublasSetSmCountTarget 0..,
    emulation_strategy: cublasGetEmulationStrategy cublasSetEmulationStrategy 0..=2,
}

exports! {
    via status_of;
    fn cublasGetProperty(property: i32, value: Out<i32>) { give(value, version::property(property).ok_or(INVALID_VALUE)?) }
    fn cublasGetVersion_v2(_handle: RawHandle, number: Out<i32>) { give(number, version::number()) }
    fn cublasCreate_v2(handle: Out<RawHandle>) { give(handle, RawHandle::create()?) }
    fn cublasDestroy_v2(handle: RawHandle) { handle.destroy() }
    fn cublasGetStream_v2(handle: RawHandle, stream: Out<usize>) { give(stream, handle.get()?.stream.load(Relaxed)) }
    fn cublasSetStream_v2(handle: RawHandle, stream: usize) {
        let handle = handle.get()?;
        handle.stream.store(stream, Relaxed);
        handle.workspace.store(0, Relaxed);
        Ok(())
    }
    fn cublasSetWorkspace_v2(handle: RawHandle, workspace: usize, bytes: usize) {
        let handle = handle.get()?;
        require(workspace.is_multiple_of(256), INVALID_VALUE)?;
        handle.workspace_bytes.store(bytes, Relaxed);
        handle.workspace.store(workspace, Relaxed);
        Ok(())
    }
    fn cublasSetVector(n: i32, size: i32, from: usize, from_step: i32, to: usize, to_step: i32) {
        vector::transfer(n, size, (from, from_step), (to, to_step))
    }
    fn cublasGetVector(n: i32, size: i32, from: usize, from_step: i32, to: usize, to_step: i32) {
        vector::transfer(n, size, (from, from_step), (to, to_step))
    }

    fn cublasSaxpy_v2(handle: RawHandle, n: i32, alpha: usize, x: usize, incx: i32, y: usize, incy: i32) {
        vector::axpy(handle.get()?, alpha, Vector::new(x, n, incx), Vector::new(y, n, incy))
    }
    fn cublasSscal_v2(handle: RawHandle, n: i32, alpha: usize, x: usize, incx: i32) {
        vector::scale(handle.get()?, alpha, Vector::new(x, n, incx))
    }
    fn cublasSdot_v2(handle: RawHandle, n: i32, x: usize, incx: i32, y: usize, incy: i32, result: usize) {
        vector::dot(handle.get()?, Vector::new(x, n, incx), Vector::new(y, n, incy), result)
    }
    fn cublasSgemv_v2(
        handle: RawHandle, op: i32, m: i32, n: i32, alpha: usize, a: usize, lda: i32, x: usize, incx: i32,
        beta: usize, y: usize, incy: i32
    ) {
        let handle = handle.get()?;
        let (rows, columns) = if op == 0 { (m, n) } else { (n, m) };
        let a = Matrix::new(a, op, rows.into(), columns.into(), lda.into())?;
        let (x, y) = (Matrix::column(x, a.layout.columns, incx)?, Matrix::column(y, a.layout.rows, incy)?);
        if columns == 0 { Ok(()) } else { gemm::multiply(handle, alpha, [a, x, y], beta, false) }
    }
    fn cublasSgemm_v2(
        handle: RawHandle, op_a: i32, op_b: i32, m: i32, n: i32, k: i32, alpha: usize, a: usize, lda: i32,
        b: usize, ldb: i32, beta: usize, c: usize, ldc: i32
    ) {
        let handle = handle.get()?;
        let matrices = operands([op_a, op_b], [m, n, k], [(a, lda), (b, ldb), (c, ldc)])?;
        gemm::multiply(handle, alpha, matrices, beta, handle.allows_tf32())
    }
    fn cublasSgemm_v2_64(
        handle: RawHandle, op_a: i32, op_b: i32, m: i64, n: i64, k: i64, alpha: usize, a: usize, lda: i64,
        b: usize, ldb: i64, beta: usize, c: usize, ldc: i64
    ) {
        let handle = handle.get()?;
        let matrices = operands([op_a, op_b], [m, n, k], [(a, lda), (b, ldb), (c, ldc)])?;
        gemm::multiply(handle, alpha, matrices, beta, handle.allows_tf32())
    }
    fn cublasSgemmStridedBatched(
        handle: RawHandle, op_a: i32, op_b: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, lda: i32, stride_a: isize, b: usize, ldb: i32, stride_b: isize,
        beta: usize, c: usize, ldc: i32, stride_c: isize, batches: i32
    ) {
        let handle = handle.get()?;
        require(batches >= 0, INVALID_VALUE)?;
        (0..batches as isize).try_for_each(|batch| {
            let at = |start: usize, stride: isize| start.wrapping_add_signed(batch * stride * 4);
            let places = [(at(a, stride_a), lda), (at(b, stride_b), ldb), (at(c, stride_c), ldc)];
            gemm::multiply(handle, alpha, operands([op_a, op_b], [m, n, k], places)?, beta, handle.allows_tf32())
        })
    }
    fn cublasGemmEx(
        handle: RawHandle, op_a: i32, op_b: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, type_a: i32, lda: i32, b: usize, type_b: i32, ldb: i32,
        beta: usize, c: usize, type_c: i32, ldc: i32, compute_type: i32, _algorithm: i32
    ) {
        const REAL_32F: i32 = 0;
        const COMPUTE_32F: i32 = 68;
        const COMPUTE_32F_PEDANTIC: i32 = 69;
        const COMPUTE_32F_FAST_TF32: i32 = 77;
        let handle = handle.get()?;
        require([type_a, type_b, type_c] == [REAL_32F; 3], NOT_SUPPORTED)?;
        let tf32 = match compute_type {
            COMPUTE_32F => handle.allows_tf32(),
            COMPUTE_32F_PEDANTIC => false,
            COMPUTE_32F_FAST_TF32 => true,
            _ => return Err(NOT_SUPPORTED),
        };
        gemm::multiply(handle, alpha, operands([op_a, op_b], [m, n, k], [(a, lda), (b, ldb), (c, ldc)])?, beta, tf32)
    }
}
