//! Taking device memory for the shim's own use.

use super::disposal;
use crate::guard::order::Context;
use crate::guard::sharing::Lane;
use crate::vendor::Library;

/// The shim takes device memory for itself only while this much is free.
const PLENTY: usize = 512 << 20;

/// Whether the shim may take `bytes` of the current context's memory.
pub fn has_room(context: &Context, bytes: usize) -> bool {
    !disposal::is_backed_up()
        && context
            .driver
            .despite_captures(|| context.driver.free_memory())
            >= PLENTY.saturating_add(bytes)
}

/// A real handle in `context`, which is current.
pub fn create_lane(library: &Library, context: &Context) -> Option<Lane> {
    context.driver.despite_captures(|| Lane::create(library))
}
