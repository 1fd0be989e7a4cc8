//! cuwarden's own C API. cbindgen turns this file into `include/cuwarden.h`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use cuwarden_format::{Finding, Record};

use super::boundary::contain;
use crate::report;

/// A hint; never fails a run.
pub const CUWARDEN_NOTE: c_int = 0;
/// Probably a fault in the program.
pub const CUWARDEN_WARNING: c_int = 1;
/// Certainly a fault in the program.
pub const CUWARDEN_ERROR: c_int = 2;

/// A finding. Its strings live until the callback returns. Later releases may add fields at the end.
#[repr(C)]
pub struct CuwardenFinding {
    /// The rule's name, such as "handle-race".
    pub rule: *const c_char,
    /// CUWARDEN_NOTE, CUWARDEN_WARNING or CUWARDEN_ERROR.
    pub severity: c_int,
    /// What happened, in one line.
    pub message: *const c_char,
    /// The whole finding, as its line in a report.
    pub json: *const c_char,
}

/// Called on the thread that raised a finding, the first time at each call site. It may call CUDA,
/// unguarded, but must not wait for other threads that do.
pub type CuwardenCallback =
    Option<unsafe extern "C" fn(finding: *const CuwardenFinding, user_data: *mut c_void)>;

/// What the library offers. Use the functions below rather than this.
#[repr(C)]
pub struct CuwardenApi {
    /// The size of this struct, which later releases may add fields to.
    pub size: usize,
    pub version: *const c_char,
    pub count: unsafe extern "C" fn(rule: *const c_char, least_severity: c_int) -> u64,
    pub set_callback: unsafe extern "C" fn(callback: CuwardenCallback, user_data: *mut c_void),
}

// SAFETY: its one pointer is to a constant string.
unsafe impl Sync for CuwardenApi {}

/// The library's one entry point of its own. The functions below find it at run time.
#[unsafe(no_mangle)]
pub extern "C" fn cuwarden_api() -> *const CuwardenApi {
    #[cfg(windows)]
    return super::windows::leader::api();
    #[cfg(unix)]
    &API
}

pub(super) const API: CuwardenApi = CuwardenApi {
    size: size_of::<CuwardenApi>(),
    version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
    count,
    set_callback,
};

unsafe extern "C" fn count(rule: *const c_char, least_severity: c_int) -> u64 {
    // SAFETY: the header asks for a C string or null.
    let name = (!rule.is_null()).then(|| unsafe { CStr::from_ptr(rule) }.to_bytes());
    let is_named = |rule: report::Rule| {
        name.is_none_or(|name| name.eq_ignore_ascii_case(rule.name().as_bytes()))
    };
    contain(
        || {
            report::occurrences(|rule, severity| {
                is_named(rule) && level(severity) >= least_severity
            })
        },
        || u64::MAX,
    )
}

fn level(severity: report::Severity) -> c_int {
    match severity {
        report::Severity::Note => CUWARDEN_NOTE,
        report::Severity::Warning => CUWARDEN_WARNING,
        report::Severity::Error => CUWARDEN_ERROR,
    }
}

unsafe extern "C" fn set_callback(callback: CuwardenCallback, user_data: *mut c_void) {
    let user_data = user_data as usize;
    let listener = callback.map(|callback| {
        Box::new(move |finding: &Finding| {
            let line = Record::Finding(finding.clone()).to_line();
            let [rule, message, json] = [finding.rule.name(), &finding.message, line.trim_end()]
                .map(|text| CString::new(text).unwrap_or_default());
            let finding = CuwardenFinding {
                rule: rule.as_ptr(),
                severity: level(finding.severity),
                message: message.as_ptr(),
                json: json.as_ptr(),
            };
            // SAFETY: the program's own function and data, and strings that outlive the call.
            unsafe { callback(&finding, user_data as *mut c_void) };
        }) as _
    });
    contain(|| report::listen(listener), || ());
}
