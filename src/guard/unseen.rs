//! On Windows, calls to a static runtime or to the driver pass the shim by. This notices that a
//! program may make some, and finds out what they did to its contexts.

use cuwarden_pe::{Image, dlls};
use dashmap::DashSet;
use once_cell::sync::Lazy;

use crate::guard::order::{self, Context, Kind, Stream};
use crate::guard::thread::Visit;
use crate::os::{self, Module};
use crate::table::{Family, Role, Setting};
use crate::vendor::driver;

/// No two modules share a block of this many address bits.
const BLOCK_BITS: u32 = 16;

/// To be run before the rules, on every outermost call.
pub fn catch_up(visit: Visit) {
    if !order::is_partly_unseen() && has_other_ways_to_cuda(visit) {
        note_partly_unseen();
    }
    let role = visit.call.entry.role;
    if visit.call.entry.family == Family::Blas || role == Role::StreamCreate {
        let current = look_for_reset(visit);
        // The address may have been a stream's in a context that has gone.
        if role == Role::Set(Setting::Stream)
            && let Some(stream) = Stream::known(visit.call.argument(1))
            && stream.kind == Kind::Unseen
            && Some(stream.context.raw) != current
        {
            stream.unregister();
        }
    }
}

/// Looks at each caller once. One that uses cuBLAS and imports no replaced runtime has its own.
fn has_other_ways_to_cuda(visit: Visit) -> bool {
    static EXAMINED: Lazy<DashSet<(usize, bool)>> = Lazy::new(DashSet::new);
    let (site, is_blas) = (visit.call.site(), visit.call.entry.family == Family::Blas);
    let caller = (site >> BLOCK_BITS, is_blas);
    if EXAMINED.contains(&caller) {
        return false;
    }
    let image = Module::containing(site).and_then(|module| Image::open(&module.path).ok());
    let imported = image.map(|image| image.imported_dlls()).unwrap_or_default();
    let has_replaced_runtime = imported
        .iter()
        .any(|dll| dll.starts_with("cudart") && os::is_replaced(dll));
    let has_other_ways =
        imported.iter().any(|dll| dll == dlls::DRIVER) || (is_blas && !has_replaced_runtime);
    // Not before, or another thread could pass while the answer is still open.
    if !has_other_ways {
        EXAMINED.insert(caller);
    }
    has_other_ways
}

/// Ends the record of the current context if that is no longer the same one. Returns its address.
pub fn look_for_reset(visit: Visit) -> Option<usize> {
    let driver = driver::find()?;
    let raw = match (driver.current_context(), visit.call.entry.role) {
        // That is the one that the new handle will get.
        (0, Role::Create) => driver.primary_context(0)?,
        (current, _) => current,
    };
    if let Some(context) = Context::known(raw)
        && driver.context_id(raw) != Some(context.id)
    {
        note_partly_unseen();
        context.end(visit.origin().brief());
    }
    Some(raw)
}

fn note_partly_unseen() {
    order::note_partly_unseen();
    // Their addresses may come back as new streams, unseen.
    Stream::forget_all(|stream| stream.ended_by().is_some());
}
