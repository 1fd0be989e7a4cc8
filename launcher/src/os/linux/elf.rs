//! What an executable or library says about itself, and what the loader would load with it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use object::{Architecture, Object, ObjectSection, ObjectSymbol, ReadCache};

/// Text that only the library itself holds, and that survives `strip`.
const CUBLAS_MARK: &str = "CUBLAS_LOGINFO_DBG";
const CUDART_MARK: &str = "cudaErrorCudartUnloading";

pub struct Elf {
    pub architecture: Architecture,
    pub is_dynamic: bool,
    pub wants_musl: bool,
    pub has_lines: bool,
    pub imports_cublas: bool,
    pub contains_cublas: bool,
    pub contains_cudart: bool,
}

impl Elf {
    pub fn read(path: &Path) -> Result<Elf> {
        let cache = ReadCache::new(File::open(path)?);
        let file = object::File::parse(&cache).context("it is no ELF executable or library")?;
        let section = |name| file.section_by_name(name);
        let data = |name| section(name).map_or(Ok(&[][..]), |section| section.data());
        let holds = |data, text: &str| memmem::find(data, text.as_bytes()).is_some();
        let constants = data(".rodata")?;
        let mut imports = file
            .dynamic_symbols()
            .filter(|symbol| symbol.is_undefined());
        Ok(Elf {
            architecture: file.architecture(),
            is_dynamic: section(".interp").is_some() || file.imports()?.next().is_some(),
            wants_musl: holds(data(".interp")?, "ld-musl"),
            has_lines: section(".debug_line").is_some(),
            imports_cublas: imports
                .any(|symbol| symbol.name().is_ok_and(|name| name.starts_with("cublas"))),
            contains_cublas: holds(constants, CUBLAS_MARK),
            contains_cudart: holds(constants, CUDART_MARK) && holds(constants, "libcuda.so.1"),
        })
    }
}

pub struct Dependency {
    pub name: String,
    /// `None` if the loader can't find it.
    pub path: Option<PathBuf>,
}

impl Dependency {
    /// "libcublas" for libcublas.so.12, and for libcublas-1a2b3c.so.12 as wheels rename it.
    pub fn stem(&self) -> &str {
        self.name.split(['.', '-']).next().unwrap_or_default()
    }
}

/// The libraries that a program would load at start-up, in the loader's order.
pub fn dependencies(program: &Path) -> Result<Vec<Dependency>> {
    let mut ldd = Command::new("ldd");
    ldd.arg(program).env("LC_ALL", "C").env_remove("LD_PRELOAD");
    let output = ldd.output().context("cannot run ldd")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "ldd says: {}", complaint.trim());
    let listing = String::from_utf8_lossy(&output.stdout);
    Ok(listing.lines().filter_map(parse_ldd_line).collect())
}

fn parse_ldd_line(line: &str) -> Option<Dependency> {
    let line = line.trim();
    let line = line.rsplit_once(" (0x").map_or(line, |(start, _)| start);
    let (name, path) = match line.split_once(" => ") {
        Some((name, "not found")) => (name, None),
        Some((name, path)) => (name, Some(path)),
        None if line.contains('/') => (line, Some(line)),
        None => return None,
    };
    Some(Dependency {
        name: name.rsplit('/').next()?.to_owned(),
        path: path.map(PathBuf::from),
    })
}
