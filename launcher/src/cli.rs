//! The command line. Its comments become `--help` and the man page.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum, ValueHint, value_parser};
use cuwarden_format::Rule;

const EXAMPLES: &str = "\
Examples:
  cuwarden run -- ./app args
  cuwarden check --report findings.jsonl -- ./tests
  cuwarden report --format sarif findings.jsonl > findings.sarif
  cuwarden explain handle-race";

/// Repairs and diagnoses misuse of cuBLAS and the CUDA runtime in unchanged programs
#[derive(Parser)]
#[command(name = "cuwarden", version, after_help = EXAMPLES)]
pub enum Cli {
    /// Run a program, repairing and reporting its misuse of CUDA
    ///
    /// Child processes are covered too. Input, signals and the exit status are passed on.
    Run(RunArguments),
    /// Run a program, only reporting; exit 66 on a warning or error
    ///
    /// For CI. Exits 66 on a warning or error, even after a crash, and 125 if the program succeeded
    /// without any intercepted CUDA call. Otherwise the program's own status is passed on.
    Check(RunArguments),
    /// Say what can be protected in a program, without running it
    ///
    /// Exits 1 if something stands in the way.
    Doctor {
        /// An executable or a shared library
        #[arg(value_hint = ValueHint::FilePath)]
        program: PathBuf,
    },
    /// Put cuwarden's DLLs in place of those of NVIDIA's that a program comes with
    ///
    /// NVIDIA's stay beside them, renamed to NAME.real.dll.
    #[cfg(windows)]
    Install {
        /// The program, or the folder that holds the DLLs
        program: PathBuf,
    },
    /// Undo `install`
    #[cfg(windows)]
    Uninstall {
        /// The program, or the folder that holds the DLLs
        program: PathBuf,
    },
    /// Show a rule's cause, an example, its fix and the repair
    Explain {
        /// The name in a finding's brackets; without one, list the rules
        rule: Option<Rule>,
    },
    /// Merge the reports of many processes, folding repeats
    Report(ReportArguments),
    /// Print the path of cuwarden's library, for LD_PRELOAD
    Library,
    /// Print shell completions or a page of the manual
    Generate {
        /// What to print
        what: Generated,
    },
}

/// These take precedence over `CUWARDEN_OPTIONS`.
#[derive(Args)]
pub struct RunArguments {
    /// Also append findings to PATH as JSON Lines; expands %p (pid), %h (host) and %q{VAR}
    #[arg(long, value_name = "PATH")]
    pub report: Option<PathBuf>,
    /// Silence the findings that match a RULE:PATTERN line of FILE
    #[arg(long, value_name = "FILE")]
    pub suppressions: Option<PathBuf>,
    /// The exit status that means a warning or error
    #[arg(long, value_name = "N")]
    pub exitcode: Option<u8>,
    /// Exit at the first error
    #[arg(long)]
    pub halt_on_error: bool,
    /// Wait after each launch, to name the exact one that faults
    #[arg(long)]
    pub sync_launches: bool,
    /// The most real handles behind one raced handle [default: 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub max_lanes: Option<u8>,
    /// 0 prints nothing, 1 warnings and errors, 2 notes too, 3 also the number of calls [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(0..=3))]
    pub verbosity: Option<u8>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct ReportArguments {
    /// The form of the output
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: ReportFormat,
    /// Include notes, which JSON always has
    #[arg(long)]
    pub notes: bool,
    /// Leave out the findings that match a RULE:PATTERN line of FILE
    #[arg(long, value_name = "FILE")]
    pub suppressions: Option<PathBuf>,
    /// Exit with N if there is a warning or error
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub exitcode: u8,
    /// In SARIF, give source files relative to DIR
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub source_root: PathBuf,
    /// Files written by --report or report=; - is standard input
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Sarif,
    Suppressions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    Man,
    Rules,
}
