//! What stands between a Windows program and the replacement DLLs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cuwarden_format::Options;
use cuwarden_pe::{Image, Import, dlls};
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

use super::search::{ahead_of_path, folder_of};
use crate::os::observation::Observation::{self, Caution, Fine, Obstacle};
use crate::os::versions;

/// The program, or a DLL of its own that it loads at start-up.
struct User {
    name: String,
    imports: Vec<Import>,
}

impl User {
    fn imports_from(&self, start: &str) -> bool {
        self.imports.iter().any(|used| used.dll.starts_with(start))
    }
}

/// Examines `program` without running it. `library` is one of cuwarden's DLLs.
pub fn examine(program: &Path, library: &Path) -> Result<Vec<Observation>> {
    let image = Image::open(program)?;
    let users = users(program, &image);
    let imports = || users.iter().flat_map(|user| &user.imports);
    let cuda_dlls: BTreeSet<_> = imports()
        .map(|used| &*used.dll)
        .filter(|dll| is_cublas_or_runtime(dll))
        .collect();

    let mut seen = Vec::new();
    for dll in cuda_dlls {
        let functions = imports().filter(|used| used.dll == dll);
        seen.push(replacing(
            program,
            &library.with_file_name(dll),
            dll,
            functions,
        ));
    }
    seen.extend(users.iter().filter_map(unseen_calls));
    if !users.iter().any(|user| user.imports_from("cublas64_")) {
        seen.push(Caution {
            what: "it does not load cuBLAS at start-up".into(),
            advice: "a plugin that does is covered: run doctor on that file",
        });
    }
    let mut pdbs = image.pdb(program).into_iter().flat_map(|(paths, _)| paths);
    seen.push(if image.has_dwarf() || pdbs.any(|pdb| pdb.is_file()) {
        Fine("it has debug information, so findings will name source lines".into())
    } else {
        Caution {
            what: "it has no debug information, so findings will give offsets for source lines".into(),
            advice: "build with -g or /Zi /DEBUG, and keep the PDB file beside it; optimization can stay on",
        }
    });
    Ok(seen)
}

fn is_cublas_or_runtime(dll: &str) -> bool {
    dll.starts_with("cublas64_") || dll.starts_with("cudart64_")
}

fn users(program: &Path, image: &Image) -> Vec<User> {
    let mut users = vec![User {
        name: "it".into(),
        imports: image.imports(),
    }];
    let mut waiting = image.imported_dlls();
    while let Some(name) = waiting.pop() {
        if !is_cublas_or_runtime(&name)
            && !users.iter().any(|user| user.name == name)
            && let Ok(image) = Image::open(&folder_of(program).join(&name))
        {
            waiting.extend(image.imported_dlls());
            let imports = image.imports();
            users.push(User { name, imports });
        }
    }
    users
}

fn replacing<'a>(
    program: &Path,
    own_replacement: &Path,
    dll: &str,
    mut functions: impl Iterator<Item = &'a Import>,
) -> Observation {
    if !dlls::REPLACED.contains(&dll) {
        return Obstacle {
            what: format!("it loads {dll}, which cuwarden has no replacement for"),
            advice: "build it with CUDA 11, 12 or 13",
        };
    }
    let loaded = ahead_of_path(program, dll).unwrap_or(own_replacement.to_owned());
    if dlls::is_real(&loaded) {
        return Obstacle {
            what: format!("Windows finds {} before cuwarden's DLL", loaded.display()),
            advice: "run cuwarden install on that folder",
        };
    }
    let replacement = Image::open(&loaded);
    let is_exported = |used: &Import| {
        let replacement = replacement.as_ref();
        replacement.is_ok_and(|image| image.exports(used.function.as_bytes()))
    };
    if let Some(missing) = functions.find(|used| !is_exported(used)) {
        return Obstacle {
            what: format!(
                "{} lacks {}, so it won't start",
                loaded.display(),
                missing.function
            ),
            advice: "use a cuwarden that is newer than the program's CUDA",
        };
    }
    match real_dll(&loaded) {
        Some(real) => {
            let version = version(dll, &real).unwrap_or("of unknown version".into());
            Fine(format!("it loads {dll} {version}: {}", real.display()))
        }
        None => Obstacle {
            what: format!("NVIDIA's {dll} is not found, so calls to it will fail"),
            advice: "add its folder to PATH, or set CUWARDEN_OPTIONS=library_dir=FOLDER",
        },
    }
}

fn real_dll(replacement: &Path) -> Option<PathBuf> {
    let (options, _) = Options::from_environment();
    let candidates = dlls::candidates(replacement, options.library_dir.as_deref());
    dlls::first_real(&candidates).cloned()
}

fn version(dll: &str, path: &Path) -> Option<String> {
    // SAFETY: this runs the initialisers of one of NVIDIA's libraries, which are made to be loaded
    // into any process.
    let library = unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) }.ok()?;
    let library = Box::leak(Box::new(library.into()));
    if dll.starts_with("cudart") {
        versions::packed(library, "cudaRuntimeGetVersion")
    } else {
        versions::properties(library, "cublasGetProperty")
    }
}

fn unseen_calls(user: &User) -> Option<Observation> {
    let name = &user.name;
    if !user.imports_from("cublas64_") {
        None
    } else if !user.imports_from("cudart64_") {
        Some(Caution {
            what: format!("{name} imports no CUDA runtime; a static one hides streams and kernels"),
            advice: "link with -cudart shared (CMake: CUDA_RUNTIME_LIBRARY Shared) for every rule",
        })
    } else {
        user.imports_from(dlls::DRIVER).then(|| Caution {
            what: format!("{name} calls the driver, which cuwarden can't see on Windows"),
            advice: "scratch memory is still kept apart, but its sharing is not reported",
        })
    }
}
