//! What stands between a Linux program and a preloaded library.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};
use nix::libc::{S_ISGID, S_ISUID};
use nix::unistd::{getgid, getuid};

use super::elf::{self, Dependency, Elf};
use super::versions::{CUDA_LIBRARIES, version};
use crate::os::observation::Observation::{self, Caution, Fine, Obstacle};

/// Examines `program` without running it. `library` is cuwarden's.
pub fn examine(program: &Path, library: &Path) -> Result<Vec<Observation>> {
    ensure!(fs::metadata(program)?.is_file(), "it is not a file");
    if is_script(program)? {
        return Ok(vec![Caution {
            what: "it is a script, so what it will load can't be seen from here".into(),
            advice: "the programs that it starts are covered: run doctor on those, or on its CUDA plugins",
        }]);
    }
    let mut elf = Elf::read(program)?;
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    elf.contains_cublas &= !name.starts_with("libcublas");
    if let Some(obstacle) = cannot_load(&elf, &Elf::read(library)?) {
        return Ok(vec![obstacle]);
    }
    let dependencies = elf::dependencies(program)?;
    let mut seen = vec![preloading(program, &dependencies)?];
    seen.extend(missing(&dependencies));
    seen.extend(cuda_libraries(&dependencies));
    seen.extend(static_cuda(&elf, &dependencies));
    seen.push(if elf.has_lines {
        Fine("it has debug information, so findings will name source lines".into())
    } else {
        Caution {
            what: "it holds no debug information, so findings may give offsets for source lines"
                .into(),
            advice: "build with -g, and don't strip; optimization can stay on",
        }
    });
    Ok(seen)
}

fn is_script(program: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(program)?.take(2).read_to_end(&mut start)?;
    Ok(start == b"#!")
}

fn cannot_load(program: &Elf, library: &Elf) -> Option<Observation> {
    if program.architecture != library.architecture {
        let (theirs, ours) = (program.architecture, library.architecture);
        Some(Obstacle {
            what: format!("it is built for {theirs:?}, and this cuwarden for {ours:?}"),
            advice: "use a cuwarden built for the program's processor",
        })
    } else if !program.is_dynamic {
        Some(Obstacle {
            what: "it is not dynamically linked, so no library can be loaded into it".into(),
            advice: "link it without -static",
        })
    } else if program.wants_musl {
        Some(Obstacle {
            what: "it uses musl, and cuwarden needs glibc".into(),
            advice: "build it against glibc, as NVIDIA's libraries are",
        })
    } else {
        None
    }
}

fn preloading(program: &Path, dependencies: &[Dependency]) -> Result<Observation> {
    let position = |stem| dependencies.iter().position(|d| d.stem() == stem);
    let first_cuda = CUDA_LIBRARIES.into_iter().filter_map(position).min();
    let linked = position("libcuwarden");
    if linked.is_some_and(|ours| first_cuda.is_none_or(|theirs| ours < theirs)) {
        return Ok(Fine(
            "it links cuwarden's library, so it needs no preloading".into(),
        ));
    }
    Ok(match privilege(program)? {
        Some((privilege, true)) => Obstacle {
            what: format!("it {privilege}, so the loader will ignore LD_PRELOAD"),
            advice: "run a copy without that privilege, or link it with cuwarden's library",
        },
        Some((privilege, false)) => Caution {
            what: format!("it {privilege}, so the loader will ignore LD_PRELOAD for other users"),
            advice: "run it as you are now, or link it with cuwarden's library",
        },
        None if linked.is_some() => Caution {
            what: "it links cuwarden's library after CUDA's, where that has no effect".into(),
            advice: "put -lcuwarden before -lcublas and -lcudart, or use cuwarden run",
        },
        None => Fine("it is dynamically linked, so cuwarden can be preloaded".into()),
    })
}

/// The privilege that the file grants, and whether this user would gain by it.
fn privilege(program: &Path) -> Result<Option<(&'static str, bool)>> {
    let metadata = fs::metadata(program)?;
    let (mode, user, group) = (metadata.mode(), metadata.uid(), metadata.gid());
    let capabilities = xattr::get_deref(program, "security.capability");
    let capable = matches!(capabilities, Ok(Some(_)));
    let privileges = [
        (mode & S_ISUID != 0).then_some(("is setuid", user != getuid().as_raw())),
        (mode & S_ISGID != 0).then_some(("is setgid", group != getgid().as_raw())),
        capable.then_some(("has file capabilities", !getuid().is_root())),
    ];
    Ok(privileges
        .into_iter()
        .flatten()
        .max_by_key(|&(_, gains)| gains))
}

fn missing(dependencies: &[Dependency]) -> impl Iterator<Item = Observation> {
    let missing = dependencies.iter().filter(|d| d.path.is_none());
    missing.map(|dependency| Obstacle {
        what: format!("{} is not found, so it won't start", dependency.name),
        advice: "add that library's folder to LD_LIBRARY_PATH",
    })
}

fn cuda_libraries(dependencies: &[Dependency]) -> Vec<Observation> {
    let mut seen = Vec::new();
    let mut lt_versions = Vec::new();
    for stem in CUDA_LIBRARIES {
        for dependency in dependencies.iter().filter(|d| d.stem() == stem) {
            let Some(path) = &dependency.path else {
                continue;
            };
            let version = version(stem, path);
            let shown = version.as_deref().unwrap_or("of unknown version");
            seen.push(Fine(format!("it loads {stem} {shown}: {}", path.display())));
            match (stem, version) {
                ("libcublasLt", Some(version)) => lt_versions.push(version),
                ("libcublas", Some(version)) => seen.extend(mismatch(&version, &lt_versions)),
                _ => {}
            }
        }
    }
    seen
}

fn mismatch(cublas: &String, lt_versions: &[String]) -> Option<Observation> {
    let lt = lt_versions
        .first()
        .filter(|_| !lt_versions.contains(cublas))?;
    Some(Caution {
        what: format!("libcublas {cublas} does not match libcublasLt {lt}"),
        advice: cuwarden_format::Rule::MixedVersions.fix(),
    })
}

/// Looks for CUDA inside the program and its libraries, other than NVIDIA's own.
fn static_cuda(program: &Elf, dependencies: &[Dependency]) -> Vec<Observation> {
    let is_exempt = |stem: &str| CUDA_LIBRARIES.contains(&stem) || stem == "libcuwarden";
    let libraries: Vec<_> = dependencies
        .iter()
        .filter(|dependency| !is_exempt(dependency.stem()))
        .filter_map(|d| Some((d.name.as_str(), Elf::read(d.path.as_ref()?).ok()?)))
        .collect();
    let libraries = libraries.iter().map(|(name, elf)| (*name, elf));

    let mut seen = Vec::new();
    let mut uses_cublas = dependencies.iter().any(|d| d.stem() == "libcublas");
    for (name, elf) in [("it", program)].into_iter().chain(libraries) {
        uses_cublas |= elf.contains_cublas || elf.imports_cublas;
        if elf.contains_cublas {
            seen.push(Obstacle {
                what: format!(
                    "{name} has cuBLAS linked in statically, where its calls can't be seen"
                ),
                advice: "link with -lcublas in place of -lcublas_static (CMake: CUDA::cublas)",
            });
        }
        if elf.contains_cudart {
            seen.push(Fine(format!(
                "{name} has the CUDA runtime linked in statically; cuwarden sees its calls at the driver"
            )));
        }
    }
    if !uses_cublas {
        seen.push(Caution {
            what: "it does not load cuBLAS at start-up".into(),
            advice: "a plugin or child process that does is covered: run doctor on that file",
        });
    }
    seen
}
