//! How contexts begin and end. What a context owns ends with it.

use crate::context::{self, Context};
use crate::{memory, state, stream};
use sim_common::error::{INVALID_CONTEXT, Result, require};

/// The new context becomes current. It has the address of the device's last destroyed one, if any.
pub fn create(device: i32) -> Result<&'static Context> {
    let device = Context::primary(device)?.device;
    let destroyed = &mut state::lock().destroyed_contexts;
    let context = match destroyed
        .iter()
        .rposition(|context| context.device == device)
    {
        Some(index) => destroyed.remove(index),
        None => Box::leak(Box::new(Context::inactive(device))),
    };
    context.activate();
    context::push(context)?;
    Ok(context)
}

pub fn destroy(context: &'static Context) -> Result {
    require(
        context.id().is_ok() && !context.is_primary(),
        INVALID_CONTEXT,
    )?;
    reset(context);
    state::lock().destroyed_contexts.push(context);
    if context::top() == Some(context) {
        context::pop()?;
    }
    Ok(())
}

pub fn retain(context: &Context) {
    let mut retains = context.retains.lock().unwrap();
    *retains += 1;
    if context.id().is_err() {
        context.activate();
    }
}

pub fn release(context: &Context) -> Result {
    let mut retains = context.retains.lock().unwrap();
    *retains = retains.checked_sub(1).ok_or(INVALID_CONTEXT)?;
    if *retains == 0 {
        reset(context);
    }
    Ok(())
}

pub fn reset(context: &Context) {
    stream::drain(context);
    let Ok(id) = context.id() else { return };
    let mut state = state::lock();
    state.streams.remove_if(|stream| stream.context == context);
    state
        .default_streams
        .retain(|&(_, context_id), _| context_id != id);
    state.events.remove_if(|event| event.context == context);
    state
        .captures
        .retain(|_, capture| capture.context != context);
    memory::free_all(context);
    context.deactivate();
}
