//! The simulated driver. All device state lives here; the other libraries are its clients.

mod capture;
mod context;
mod copy;
mod event;
mod exports;
mod extensions;
mod faults;
mod graph;
mod kernel;
mod lifetime;
mod memory;
mod module;
mod objects;
mod pool;
mod proc_address;
mod process;
mod queue;
mod state;
mod stream;
#[cfg(test)]
mod tests;
