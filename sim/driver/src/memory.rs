//! Allocations. A device address lies in pages that the host can't read; its bytes live elsewhere.

use crate::context::{self, Context};
use crate::{faults, state, stream};
use sim_common::client::DEVICE_COUNT;
use sim_common::error::{self, Result, require};
use sim_common::os;
use std::collections::BTreeMap;
use std::sync::RwLock;

pub const DEVICE_BYTES: usize = 80 << 30;
const GRANULE: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Device,
    Pinned,
    Managed,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub start: usize,
    pub bytes: usize,
    pub kind: Kind,
    pub context: &'static Context,
    backing: usize,
}

struct Memory {
    allocations: BTreeMap<usize, Allocation>,
    /// Freed device addresses by size in granules. They stay reserved, so never become host memory.
    spare: BTreeMap<usize, Vec<usize>>,
    free_bytes: [usize; DEVICE_COUNT],
}

static MEMORY: RwLock<Memory> = RwLock::new(Memory {
    allocations: BTreeMap::new(),
    spare: BTreeMap::new(),
    free_bytes: [DEVICE_BYTES; DEVICE_COUNT],
});

impl Memory {
    fn reserve(&mut self, device: usize, bytes: usize) -> Option<usize> {
        let left = self.free_bytes[device].checked_sub(bytes)?;
        let granules = bytes.div_ceil(GRANULE);
        let start = match self.spare.entry(granules).or_default().pop() {
            Some(start) => start,
            None => os::map((granules + 1) * GRANULE, false)?.next_multiple_of(GRANULE),
        };
        self.free_bytes[device] = left;
        Some(start)
    }

    fn release(&mut self, start: usize) {
        let Some(Allocation {
            bytes,
            kind,
            context,
            backing,
            ..
        }) = self.allocations.remove(&start)
        else {
            return;
        };
        // SAFETY: it was mapped by `allocate`; only a program that uses freed memory touches it again.
        unsafe { os::unmap(backing, bytes) };
        if kind == Kind::Device {
            self.free_bytes[context.device] += bytes;
            self.spare
                .entry(bytes.div_ceil(GRANULE))
                .or_default()
                .push(start);
        }
    }
}

pub fn allocate_in(context: &'static Context, kind: Kind, bytes: usize) -> Result<usize> {
    require(bytes > 0, error::INVALID_VALUE)?;
    let backing = os::map(bytes, true).ok_or(error::OUT_OF_MEMORY)?;
    let mut memory = MEMORY.write().unwrap();
    let start = if kind == Kind::Device {
        memory.reserve(context.device, bytes)
    } else {
        Some(backing)
    };
    let Some(start) = start else {
        // SAFETY: it was just mapped and nobody has seen it.
        unsafe { os::unmap(backing, bytes) };
        return Err(error::OUT_OF_MEMORY);
    };
    memory.allocations.insert(
        start,
        Allocation {
            start,
            bytes,
            kind,
            context,
            backing,
        },
    );
    Ok(start)
}

pub fn allocate(kind: Kind, bytes: usize) -> Result<usize> {
    let context = context::current()?;
    state::lock().potentially_unsafe_call()?;
    faults::inject(if kind == Kind::Pinned {
        c"cuMemHostAlloc"
    } else {
        c"cuMemAlloc_v2"
    })?;
    allocate_in(context, kind, bytes)
}

pub fn freeable(start: usize, pinned: bool) -> Result<Allocation> {
    let matches =
        |found: &Allocation| found.start == start && (found.kind == Kind::Pinned) == pinned;
    find(start).filter(matches).ok_or(error::INVALID_VALUE)
}

pub fn free(start: usize, pinned: bool) -> Result {
    if start == 0 {
        return Ok(());
    }
    let context = freeable(start, pinned)?.context;
    state::lock().potentially_unsafe_call()?;
    stream::drain(context);
    context.surface_fault()?;
    release(start);
    Ok(())
}

pub fn release(start: usize) {
    MEMORY.write().unwrap().release(start);
}

pub fn free_all(context: &Context) {
    let mut memory = MEMORY.write().unwrap();
    let owned = memory
        .allocations
        .values()
        .filter(|allocation| allocation.context == context);
    for start in owned.map(|allocation| allocation.start).collect::<Vec<_>>() {
        memory.release(start);
    }
}

pub fn free_bytes(device: usize) -> usize {
    MEMORY.read().unwrap().free_bytes[device]
}

pub fn set_free_bytes(bytes: usize) {
    MEMORY.write().unwrap().free_bytes.fill(bytes);
}

pub fn find(address: usize) -> Option<Allocation> {
    let memory = MEMORY.read().unwrap();
    let (_, allocation) = memory.allocations.range(..=address).next_back()?;
    (address - allocation.start < allocation.bytes).then_some(*allocation)
}

impl Allocation {
    /// Where the host finds `bytes` at `address`, if they all lie inside.
    pub fn locate(&self, address: usize, bytes: usize) -> Option<usize> {
        let offset = address - self.start;
        (bytes <= self.bytes - offset).then_some(self.backing + offset)
    }
}

/// Where a kernel finds `bytes` at `address`. It can't reach another context's device memory.
pub fn translate(address: usize, bytes: usize) -> Option<usize> {
    let allocation = find(address)?;
    let foreign = context::executing().is_some_and(|context| context != allocation.context);
    allocation
        .locate(address, bytes)
        .filter(|_| !foreign || allocation.kind != Kind::Device)
}

/// Writes one `CUpointer_attribute` of `address`; an unknown address gets the null value.
///
/// # Safety
/// `value` is the address of an object of the attribute's type.
pub unsafe fn write_attribute(value: usize, attribute: i32, address: usize) -> Result {
    let found = find(address);
    let of = |read: &dyn Fn(Allocation) -> usize, unknown| found.map_or(unknown, read);
    let (word, bytes) = match attribute {
        1 => (of(&|it| it.context.address(), 0), 8),
        2 => (of(&|it| if it.kind == Kind::Pinned { 1 } else { 2 }, 0), 4),
        3 => (of(&|_| address, 0), 8),
        4 => (
            of(&|it| if it.kind == Kind::Device { 0 } else { address }, 0),
            8,
        ),
        8 => (of(&|it| usize::from(it.kind == Kind::Managed), 0), 4),
        9 => (of(&|it| it.context.device, -2isize as usize), 4),
        11 => (of(&|it| it.start, 0), 8),
        12 => (of(&|it| it.bytes, 0), 8),
        _ => return Err(error::INVALID_VALUE),
    };
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy_nonoverlapping(word.to_le_bytes().as_ptr(), value as *mut u8, bytes) };
    Ok(())
}
