//! One exported stub for each entry of the table, and the substitutes that look-ups hand out.

use super::trampoline::{self, jump_with_code};
use crate::table::{COUNT, ENTRIES, Entry, Role};
use crate::vendor::locate::{self, MOST_LIBRARIES};
use crate::vendor::{Library, Route};

/// A stub's code is its entry's index, plus these.
const SUBSTITUTE: u32 = Route::Substitute as u32;
const LIBRARY_SHIFT: u32 = 17;

/// The code of the stub for `dlsym`, which is in no table.
pub const DLSYM: u32 = 0xffff;

type Stub = unsafe extern "C" fn();

#[inline]
pub fn decode(code: u32) -> (&'static Entry, Route, Option<&'static Library>) {
    let library = (code >> LIBRARY_SHIFT)
        .checked_sub(1)
        .and_then(|number| locate::numbered(number as usize));
    (&ENTRIES[code as u16 as usize], Route::of(code), library)
}

#[unsafe(naked)]
unsafe extern "C" fn guarded<const CODE: u32>() {
    jump_with_code!(trampoline::guard, CODE)
}

#[unsafe(naked)]
unsafe extern "C" fn relayed<const CODE: u32>() {
    jump_with_code!(trampoline::relay, CODE)
}

macro_rules! stubs {
    (@trampoline guarded $code:expr) => { jump_with_code!(trampoline::guard, $code) };
    (@trampoline relayed $code:expr) => { jump_with_code!(trampoline::relay, $code) };
    ($($index:literal $kind:ident $symbol:ident,)*) => {
        $(
            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $symbol() {
                stubs!(@trampoline $kind $index)
            }
        )*
        static SUBSTITUTES: [Stub; COUNT] = [$($kind::<{ $index | SUBSTITUTE }>,)*];
    };
}
include!(concat!(env!("OUT_DIR"), "/stubs.rs"));

const CREATE: u32 = {
    let mut index = 0;
    while !matches!(ENTRIES[index].role, Role::Create) {
        index += 1;
    }
    index as u32
};

/// `cublasCreate` has no handle to tell its library by, so each library has a substitute for it.
macro_rules! creators {
    ($($number:literal)*) => {
        [$(guarded::<{ CREATE | SUBSTITUTE | ($number + 1) << LIBRARY_SHIFT }>),*]
    };
}
static CREATORS: [Stub; MOST_LIBRARIES] = creators!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// The address to hand out for `entry`, looked up in the library with this number.
pub fn substitute(entry: &Entry, library_number: usize) -> usize {
    match entry.role {
        Role::Create => CREATORS[library_number] as usize,
        _ => SUBSTITUTES[usize::from(entry.index)] as usize,
    }
}
