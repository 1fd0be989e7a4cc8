//! The kinds of misuse that cuwarden knows.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

macro_rules! rules {
    ($($variant:ident $name:literal $fix:literal)*) => {
        /// A kind of misuse.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Rule {
            $($variant,)*
        }

        impl Rule {
            /// Every rule, in order of declaration: `rule as usize` is its index.
            pub const ALL: [Rule; [$($name),*].len()] = [$(Rule::$variant),*];

            /// The name in reports and suppression files.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Rule::$variant => $name,)*
                }
            }

            /// One line of advice.
            pub const fn fix(self) -> &'static str {
                match self {
                    $(Rule::$variant => $fix,)*
                }
            }

            /// Its file in `rules/`.
            pub const fn page(self) -> &'static str {
                match self {
                    $(Rule::$variant => include_str!(concat!("../rules/", $name, ".md")),)*
                }
            }
        }
    };
}

rules! {
    HandleRace "handle-race"
        "give each thread its own handle, or hold one lock from the setter through the compute call"
    HandleHandover "handle-handover"
        "if this is not deliberate, repeat the setting each time a thread takes the handle"
    PerThreadStreamAlias "per-thread-stream-alias"
        "give each thread its own handle, or a stream from cudaStreamCreate"
    WorkspaceRace "workspace-race"
        "give each stream its own workspace, or order the streams with an event"
    PointerModeMismatch "pointer-mode-mismatch"
        "call cublasSetPointerMode with the mode that fits where the scalars live"
    UseAfterDestroy "use-after-destroy"
        "call cublasDestroy once, after the handle's last use"
    InvalidHandle "invalid-handle"
        "pass a handle from cublasCreate, and check the status that it returned"
    DestroyedStream "destroyed-stream"
        "destroy a stream after its last use, and first give its handles another with cublasSetStream"
    UseAfterReset "use-after-reset"
        "destroy handles before resetting the device, and create new ones after"
    WrongContext "wrong-context"
        "keep a handle for each device, and call cudaSetDevice before using it"
    CaptureConflict "capture-conflict"
        "create and destroy handles while no stream is being captured"
    HandleGrowth "handle-growth"
        "call cublasDestroy for each cublasCreate, or take handles from a pool"
    HandleChurn "handle-churn"
        "create the handle once and keep it"
    CallAtExit "call-at-exit"
        "release CUDA objects before main returns, not in static destructors or exit handlers"
    ExitWithWorkers "exit-with-workers"
        "stop and join the threads that use CUDA before the process exits"
    CallAfterFork "call-after-fork"
        "fork before the first CUDA call, or start the child with exec (in Python, the spawn start method)"
    SmallStack "small-stack"
        "give threads that call cuBLAS a stack of 1 MiB or more (pthread_attr_setstacksize, OMP_STACKSIZE)"
    DeviceFault "device-fault"
        "name the exact launch with CUWARDEN_OPTIONS=sync_launches=1, then find the access with compute-sanitizer"
    MixedVersions "mixed-versions"
        "load libcublas and libcublasLt from one installation; check LD_LIBRARY_PATH"
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl AsRef<str> for Rule {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().replace('_', "-");
        let mut rules = Rule::ALL.into_iter();
        let found = rules.find(|rule| rule.name().eq_ignore_ascii_case(&name));
        found.ok_or_else(|| {
            let names = Rule::ALL.map(Rule::name).join(", ");
            format!("unknown rule {text:?}; the rules are {names}")
        })
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
