//! The project's build tasks: `cargo xtask --help`.

mod bench;
mod build_tools;
mod c_tests;
mod checkout;
mod demo;
mod docs;
mod release;
mod soak;
mod table;
mod test;
mod test_dlls;
mod test_install;
mod wheels;
mod windows;
mod windows_usage;
mod wine;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Show an OpenMP program giving wrong results, then the same binary repaired
    Demo,
    /// Run all tests: the Rust ones, then c_tests/ with and without the shim
    Test(test::Options),
    /// Measure the shim's cost: ratios on a GPU, else the nanoseconds added to a call
    Bench(bench::Options),
    /// Race 256 threads through ten million calls, and check that memory stays flat
    Soak(soak::Options),
    /// Regenerate tables/functions.tsv from NVIDIA's libraries and headers
    Table(table::Options),
    /// Regenerate docs/rules.md from format/rules/
    Docs,
    /// Build the release archive into target/dist/
    Release(release::Options),
    /// Install from the archive and by `cargo install`, and use both from outside the checkout
    TestInstall,
    /// Build cuwarden.exe and the replacement DLLs into target/windows/
    Windows,
    /// Compare the replacement DLLs with NVIDIA's under Wine: their exports, and their answers
    TestDlls(wheels::Wheels),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Test(options) => test::run(options),
        Task::Bench(options) => bench::run(options),
        Task::Soak(options) => soak::run(options),
        Task::Table(options) => table::run(options),
        Task::Docs => docs::run(),
        Task::Release(options) => release::run(options),
        Task::TestInstall => test_install::run(),
        Task::Windows => windows::run(),
        Task::TestDlls(wheels) => test_dlls::run(wheels),
    }
}
