//! What `cuwarden doctor` learns of a program.

pub enum Observation {
    Fine(String),
    /// cuwarden will work, but less well than it could.
    Caution {
        what: String,
        advice: &'static str,
    },
    /// cuwarden can't protect the program, or a part of it.
    Obstacle {
        what: String,
        advice: &'static str,
    },
}
