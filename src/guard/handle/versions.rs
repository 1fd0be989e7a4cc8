//! `mixed-versions`: libcublas and its libcublasLt come from different releases.

use std::ptr;

use crate::guard::sync::Mutex;
use crate::guard::thread::Visit;
use crate::os::Module;
use crate::report::{self, Details, Rule, Severity};
use crate::vendor::Library;

/// Looks at each library once.
pub fn check(visit: Visit, library: &'static Library) {
    static CHECKED: Mutex<Vec<&Library>> = Mutex::new(Vec::new());
    let mut checked = CHECKED.lock();
    if checked.iter().any(|known| ptr::eq(*known, library)) {
        return;
    }
    checked.push(library);
    drop(checked);

    let lt_function = c"cublasLtGetProperty";
    let (Some(own), Some(lt)) = (
        library.version(c"cublasGetProperty"),
        library.version(lt_function),
    ) else {
        return;
    };
    if own != lt {
        report::raise(
            Rule::MixedVersions,
            Severity::Warning,
            library.module.range.start,
            || {
                let dotted = |[major, minor, patch]: [i32; 3]| format!("{major}.{minor}.{patch}");
                let lt_path = library
                    .symbol(lt_function)
                    .and_then(Module::containing)
                    .map(|module| module.path)
                    .unwrap_or_default();
                let (own_path, lt_path) = (library.module.path.display(), lt_path.display());
                Details::new(format!(
                    "{own_path} is version {}, but it runs on {lt_path}, which is version {}",
                    dotted(own),
                    dotted(lt)
                ))
                .with(visit.origin().does("created the first handle"))
            },
        );
    }
}
