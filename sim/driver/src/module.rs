//! Modules. Their code is not read: each has a kernel of any name, which does nothing.

use crate::context;
use crate::kernel::Function;
use crate::state::Table;
use sim_common::abi::Array;
use sim_common::error::{Code, Result};
use std::ffi::CStr;
use std::sync::{LazyLock, Mutex};

static MODULES: LazyLock<Mutex<Table<Vec<&'static Function>>>> = LazyLock::new(Mutex::default);
/// Queued launches may still refer to them.
static UNLOADED: Mutex<Vec<&'static Function>> = Mutex::new(Vec::new());

extern "C" fn do_nothing(_: Array<usize>) -> Code {
    0
}

pub fn load() -> Result<usize> {
    context::current()?;
    Ok(MODULES.lock().unwrap().insert(Vec::new()))
}

pub fn function(module: usize, name: &CStr) -> Result<&'static Function> {
    let function = Function::new(name, do_nothing, Vec::new());
    MODULES.lock().unwrap().get(module)?.push(function);
    Ok(function)
}

pub fn unload(module: usize) -> Result {
    let functions = MODULES.lock().unwrap().remove(module)?;
    functions.iter().for_each(|function| function.unload());
    UNLOADED.lock().unwrap().extend(functions);
    Ok(())
}
