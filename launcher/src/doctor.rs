//! `cuwarden doctor`.

use std::io::{self, Write};
use std::path::{self, Path};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cuwarden_format::{Counted, Escaped, Options, Suppressions};

use crate::library;
use crate::os::{self, Observation};

pub fn run(program: &Path) -> Result<ExitCode> {
    // A shared library is not on PATH, and need not be executable.
    let path = which::which(program).or_else(|_| path::absolute(program))?;
    let library = library::locate()?;
    let examined = os::examine(&path, &library);
    let mut seen = examined.with_context(|| format!("cannot examine {program:?}"))?;
    seen.extend(bad_settings());

    let mut out = io::stdout().lock();
    writeln!(out, "program: {}", Escaped(&path.to_string_lossy()))?;
    writeln!(out, "library: {}\n", Escaped(&library.to_string_lossy()))?;
    let mut obstacles = 0;
    for observation in &seen {
        let (label, what, advice) = match observation {
            Observation::Fine(what) => ("ok", what, None),
            Observation::Caution { what, advice } => ("note", what, Some(advice)),
            Observation::Obstacle { what, advice } => {
                obstacles += 1;
                ("problem", what, Some(advice))
            }
        };
        writeln!(out, "{label:9}{}", Escaped(what))?;
        if let Some(advice) = advice {
            writeln!(out, "{:9}-> {advice}", "")?;
        }
    }
    if obstacles > 0 {
        let problems = Counted(obstacles, "problem");
        writeln!(
            out,
            "\n{problems}: cuwarden can't fully protect this program."
        )?;
        return Ok(ExitCode::FAILURE);
    }
    writeln!(
        out,
        "\nNothing seen here keeps cuwarden from protecting it."
    )?;
    Ok(ExitCode::SUCCESS)
}

fn bad_settings() -> impl Iterator<Item = Observation> {
    let (options, mut problems) = Options::from_environment();
    if let Some(path) = &options.suppressions {
        problems.extend(Suppressions::load(path).1);
    }
    problems.into_iter().map(|what| Observation::Caution {
        what,
        advice: "programs will run without that setting",
    })
}
