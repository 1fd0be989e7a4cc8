//! `cargo xtask table`: derives `tables/functions.tsv` from NVIDIA's libraries and headers.

mod declarations;
mod driver;
pub mod exports;
mod kinds;
mod preprocess;
mod rows;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::checkout;
use crate::wheels::{Library, MAJOR_VERSIONS, Os, Wheel, Wheels};
use declarations::Declarations;
use driver::Driver;
use preprocess::Headers;
use rows::Rows;

const TABLE: &str = "tables/functions.tsv";

const CUBLAS_HEADERS: Headers = Headers {
    // The half-precision routines are declared for C++ only.
    prelude: "#define __cplusplus 1\n",
    // Not `cublas_v2.h`: it only renames, and would hide the legacy API's names.
    files: &["cublas.h", "cublas_api.h", "cublasXt.h"],
};
const DRIVER_HEADERS: Headers = Headers {
    prelude: "",
    files: &["cuda.h", "cudaTypedefs.h"],
};
const CUDART_HEADERS: Headers = Headers {
    prelude: "",
    files: &[
        "vector_types.h",
        "library_types.h",
        "driver_types.h",
        "surface_types.h",
        "texture_types.h",
        "cuda_runtime_api.h",
        "cuda_gl_interop.h",
        "cuda_egl_interop.h",
        "cuda_vdpau_interop.h",
        "cuda_d3d9_interop.h",
        "cuda_d3d10_interop.h",
        "cuda_d3d11_interop.h",
    ],
};

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if the committed table differs
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    wheels: Wheels,
}

pub fn run(options: Options) -> Result<()> {
    let path = checkout::root().join(TABLE);
    let table = generate(&options.wheels)?.to_string();
    if options.check {
        check(&fs::read_to_string(path).context(TABLE)?, &table)
    } else {
        fs::write(path, table).context(TABLE)
    }
}

fn check(committed: &str, generated: &str) -> Result<()> {
    let [old, new] = [committed, generated].map(|table| BTreeSet::from_iter(table.lines()));
    let removed = old.difference(&new).map(|line| format!("\n- {line}"));
    let added = new.difference(&old).map(|line| format!("\n+ {line}"));
    ensure!(
        committed.lines().eq(generated.lines()),
        "{TABLE} is out of date: run `cargo xtask table`{}",
        String::from_iter(removed.chain(added))
    );
    Ok(())
}

fn generate(wheels: &Wheels) -> Result<Rows> {
    let mut rows = Rows::default();
    for os in [Os::Linux, Os::Windows] {
        let mut driver = Driver::default();
        for major in MAJOR_VERSIONS {
            for library in [Library::Cublas, Library::Cudart] {
                let wheel = Wheel { library, major, os };
                let folder = wheels.unpacked(wheel)?;
                add_exports(&mut rows, wheel, &folder).with_context(|| wheel.binary_name())?;
                if library == Library::Cudart {
                    driver.add(major, &declared_in(&folder, &DRIVER_HEADERS)?)?;
                }
            }
        }
        for variant in driver.variants() {
            let row = rows.row("driver", &variant.symbol);
            *row.majors(os) = variant.majors;
            row.kinds.insert(variant.kinds);
            row.lookup = Some(variant.lookup);
        }
    }
    Ok(rows)
}

fn add_exports(rows: &mut Rows, wheel: Wheel, folder: &Path) -> Result<()> {
    let (library, headers) = match wheel.library {
        Library::Cublas => ("cublas", &CUBLAS_HEADERS),
        Library::Cudart => ("cudart", &CUDART_HEADERS),
    };
    let declared = declared_in(folder, headers)?;
    for export in exports::read(&folder.join(wheel.binary()))? {
        let symbol = export.symbol.as_str();
        let row = rows.row(library, symbol);
        row.majors(wheel.os).insert(wheel.major);
        let names = [symbol, exports::split_per_thread_suffix(symbol).0];
        if export.is_datum {
            row.kinds.insert(kinds::DATUM.into());
        } else if let Some(prototype) = names.iter().find_map(|&name| declared.functions.get(name))
        {
            row.kinds.insert(kinds::of(symbol, prototype, &declared)?);
        }
    }
    Ok(())
}

fn declared_in(folder: &Path, headers: &Headers) -> Result<Declarations> {
    Ok(Declarations::parse(&preprocess::expand(
        &folder.join("include"),
        headers,
    )?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn check_names_the_rows_that_differ() {
        assert!(check("a\r\nb\r\n", "a\nb\n").is_ok());
        assert!(check("b\na\n", "a\nb\n").is_err());
        let message = check("a\nb\n", "a\nc\n").unwrap_err().to_string();
        assert!(message.ends_with("\n- b\n+ c"), "{message}");
    }
}
