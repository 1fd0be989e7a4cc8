//! System V: the code travels in r11, which no call uses.

use std::arch::naked_asm;

use crate::exports::dispatch;
use crate::vendor::{Frame, Status};

macro_rules! jump_with_code {
    // A GPU call goes so deep that the CPU mispredicts every return after it, at 20 ns each. So a
    // guarded call gets no frame but Rust's, and two more words in registers that it does not use.
    (trampoline::guard, $code:expr) => {
        std::arch::naked_asm!("mov r11d, {}", "movq xmm0, rsp", "movd xmm1, r11d", "jmp {}", const $code, sym trampoline::guard)
    };
    ($trampoline:path, $code:expr) => {
        std::arch::naked_asm!("mov r11d, {}", "jmp {}", const $code, sym $trampoline)
    };
}
pub(crate) use jump_with_code;

pub unsafe extern "C" fn guard(
    rdi: usize,
    rsi: usize,
    rdx: usize,
    rcx: usize,
    r8: usize,
    r9: usize,
    stack: f64,
    code: f32,
) -> Status {
    let mut words = [rdi, rsi, rdx, rcx, r8, r9, stack.to_bits() as usize];
    // SAFETY: those are the words of a frame, and the code is the stub's.
    unsafe { dispatch::guarded(Frame::new(words.as_mut_ptr()), code.to_bits()) }
}

#[unsafe(naked)]
pub unsafe extern "C" fn relay() {
    naked_asm!(
        ".cfi_startproc",
        "mov r10, rsp",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push r10; push r9; push r8; push rcx; push rdx; push rsi; push rdi",
        "mov rdi, rsp",
        "mov esi, r11d",
        "sub rsp, 136",
        ".irp n, 0,1,2,3,4,5,6,7; movaps [rsp + 16 * \\n], xmm\\n; .endr",
        "call {}",
        ".irp n, 0,1,2,3,4,5,6,7; movaps xmm\\n, [rsp + 16 * \\n]; .endr",
        "add rsp, 136",
        "pop rdi; pop rsi; pop rdx; pop rcx; pop r8; pop r9",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "jmp rax",
        ".cfi_endproc",
        sym dispatch::relayed,
    )
}
