//! Routines on vectors.

use crate::handle::Handle;
use crate::kernel::{Kernel, Scalar, floats};
use crate::status::{EXECUTION_FAILED, INVALID_VALUE, MAPPING_ERROR};
use sim_common::client;
use sim_common::error::{Result, require};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub struct Vector {
    address: usize,
    length: usize,
    step: isize,
}

impl Vector {
    pub fn new(address: usize, length: i32, step: i32) -> Self {
        Self {
            address,
            length: length.max(0) as usize,
            step: step as isize,
        }
    }

    /// With a negative step, BLAS starts at the far end.
    fn offset(self, index: usize) -> usize {
        self.step.unsigned_abs()
            * if self.step < 0 {
                self.length - 1 - index
            } else {
                index
            }
    }

    fn span(self) -> Result<&'static mut [f32]> {
        floats(
            self.address,
            (self.length - 1) * self.step.unsigned_abs() + 1,
        )
    }

    fn read(self) -> Result<impl Iterator<Item = f32>> {
        let span = self.span()?;
        Ok((0..self.length).map(move |index| span[self.offset(index)]))
    }

    fn update(
        self,
        values: impl Iterator<Item = f32>,
        combine: impl Fn(f32, f32) -> f32,
    ) -> Result {
        let span = self.span()?;
        for (index, value) in (0..self.length).zip(values) {
            let element = &mut span[self.offset(index)];
            *element = combine(*element, value);
        }
        Ok(())
    }
}

pub fn axpy(handle: &Handle, alpha: usize, x: Vector, y: Vector) -> Result {
    static KERNEL: Kernel = Kernel::new(c"axpy_kernel");
    if y.length == 0 {
        return Ok(());
    }
    let alpha = Scalar::new(handle, alpha)?;
    KERNEL.launch(handle.driver()?, handle.stream.load(Relaxed), move || {
        let alpha = alpha.load()?;
        y.update(x.read()?, |y, x| y + alpha * x)
    })
}

pub fn scale(handle: &Handle, alpha: usize, x: Vector) -> Result {
    static KERNEL: Kernel = Kernel::new(c"scal_kernel");
    if x.length == 0 || x.step <= 0 {
        return Ok(());
    }
    let alpha = Scalar::new(handle, alpha)?;
    let body = move || x.update(std::iter::repeat(alpha.load()?), |x, alpha| x * alpha);
    KERNEL.launch(handle.driver()?, handle.stream.load(Relaxed), body)
}

/// Stores the dot product. In host mode that waits for the stream, and segfaults on device memory.
pub fn dot(handle: &Handle, x: Vector, y: Vector, result: usize) -> Result {
    static KERNEL: Kernel = Kernel::new(c"dot_kernel");
    require(result != 0, INVALID_VALUE)?;
    let on_device = handle.scalars_on_device();
    let mut value = 0f32;
    if on_device || x.length > 0 {
        let (driver, stream) = (handle.driver()?, handle.stream.load(Relaxed));
        let target = if on_device {
            result
        } else {
            handle.next_result_slot()
        };
        KERNEL.launch(driver, stream, move || {
            let sum: f64 = match x.length {
                0 => 0.0,
                _ => x
                    .read()?
                    .zip(y.read()?)
                    .map(|(x, y)| f64::from(x) * f64::from(y))
                    .sum(),
            };
            floats(target, 1)?[0] = sum as f32;
            Ok(())
        })?;
        if on_device {
            return Ok(());
        }
        let fetched = driver.cuMemcpyDtoHAsync(&raw mut value as usize, target, 4, stream);
        fetched
            .and_then(|()| driver.cuStreamSynchronize(stream))
            .map_err(|_| EXECUTION_FAILED)?;
    }
    // SAFETY: the C contract.
    unsafe { (result as *mut f32).write_volatile(value) };
    Ok(())
}

/// Copies `count` elements of `size` bytes; each end is an address and a step in elements.
pub fn transfer(count: i32, size: i32, from: (usize, i32), to: (usize, i32)) -> Result {
    require(
        count >= 0 && size > 0 && from.1 > 0 && to.1 > 0,
        INVALID_VALUE,
    )?;
    let (count, size) = (count as usize, size as usize);
    let (runs, bytes) = if (from.1, to.1) == (1, 1) {
        (1, count * size)
    } else {
        (count, size)
    };
    let at = |(start, step): (usize, i32), run| start + run * step as usize * size;
    let driver = client::bound().map_err(|_| MAPPING_ERROR)?;
    (0..runs)
        .try_for_each(|run| driver.cuMemcpy(at(to, run), at(from, run), bytes))
        .map_err(|_| MAPPING_ERROR)
}
