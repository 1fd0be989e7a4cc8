//! `CUWARDEN_OPTIONS`: `key=value:key=value`.

use std::env;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

/// The environment variable that holds the [`Options`].
pub const OPTIONS_VARIABLE: &str = "CUWARDEN_OPTIONS";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Repair,
    /// Report only, and forward every call as it came.
    Check,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    /// As typed: see [`expand_path`](crate::expand_path).
    pub report: Option<PathBuf>,
    /// The status of a process that had a warning or error and would have exited 0.
    pub exitcode: Option<u8>,
    pub suppressions: Option<PathBuf>,
    pub halt_on_error: bool,
    /// The most real handles behind one raced handle, the program's own included.
    pub max_lanes: usize,
    /// 0 prints nothing, 1 prints warnings, errors and their summary, 2 prints notes too, and 3
    /// the number of intercepted calls.
    pub verbosity: u8,
    /// Wait after each launch, to name the exact one that faults.
    pub sync_launches: bool,
    /// Windows: where NVIDIA's DLLs are.
    pub library_dir: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            mode: Mode::Repair,
            report: None,
            exitcode: None,
            suppressions: None,
            halt_on_error: false,
            max_lanes: 8,
            verbosity: 1,
            sync_launches: false,
            library_dir: None,
        }
    }
}

const PATH_KEYS: [&str; 3] = ["report", "suppressions", "library_dir"];
const QUOTES: [char; 2] = ['"', '\''];

impl Options {
    pub const KEYS: [&str; 9] = [
        "mode",
        "report",
        "exitcode",
        "suppressions",
        "halt_on_error",
        "max_lanes",
        "verbosity",
        "sync_launches",
        "library_dir",
    ];

    /// [Parses](Self::parse) this process's `CUWARDEN_OPTIONS`.
    pub fn from_environment() -> (Options, Vec<String>) {
        let variable = env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
        Options::parse(&variable.to_string_lossy())
    }

    /// Returns the options that `text` sets, and a message for each one that it had to ignore.
    pub fn parse(text: &str) -> (Options, Vec<String>) {
        let mut options = Options::default();
        let mut problems = Vec::new();
        let mut rest = text.trim_matches(is_separator);
        // cmd.exe keeps the quotes of `set NAME="..."`.
        if let Some((inside, "")) = split_quoted(rest) {
            rest = inside.trim_matches(is_separator);
        }
        while !rest.is_empty() {
            let (typed_key, after_key) = split_key(rest);
            let key = normalize(typed_key);
            let (value, after_value) = match after_key.trim_start().strip_prefix('=') {
                Some(after_equals) => {
                    let (value, after) = split_value(after_equals, PATH_KEYS.contains(&&*key));
                    (Some(value), after)
                }
                None => (None, after_key),
            };
            if let Err(problem) = options.set(&key, value) {
                let typed = rest[..rest.len() - after_value.len()].trim_end();
                problems.push(format!("{OPTIONS_VARIABLE}: ignoring {typed:?}: {problem}"));
            }
            rest = after_value.trim_start_matches(is_separator);
        }
        (options, problems)
    }

    fn set(&mut self, key: &str, value: Option<&str>) -> Result<(), String> {
        let text = value.unwrap_or_default();
        let takes = |valid: String| format!("{key}= takes {valid}");
        match key {
            "mode" => self.mode = mode(text).map_err(takes)?,
            "report" => self.report = path(value).map_err(takes)?,
            "exitcode" => self.exitcode = Some(number(text, 0..=255).map_err(takes)?),
            "suppressions" => self.suppressions = path(value).map_err(takes)?,
            "halt_on_error" => self.halt_on_error = flag(text).map_err(takes)?,
            "max_lanes" => self.max_lanes = number(text, 1..=64).map_err(takes)?,
            "verbosity" => self.verbosity = number(text, 0..=3).map_err(takes)?,
            "sync_launches" => self.sync_launches = flag(text).map_err(takes)?,
            "library_dir" => self.library_dir = path(value).map_err(takes)?,
            _ => return Err(format!("the options are {}", Self::KEYS.join(", "))),
        }
        Ok(())
    }
}

/// Displays as the value of `CUWARDEN_OPTIONS` that gives these options.
impl Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.mode {
            Mode::Repair => "mode=repair",
            Mode::Check => "mode=check",
        })?;
        write!(f, ":halt_on_error={}", u8::from(self.halt_on_error))?;
        write!(f, ":sync_launches={}", u8::from(self.sync_launches))?;
        write!(
            f,
            ":max_lanes={}:verbosity={}",
            self.max_lanes, self.verbosity
        )?;
        if let Some(code) = self.exitcode {
            write!(f, ":exitcode={code}")?;
        }
        let paths = [&self.report, &self.suppressions, &self.library_dir];
        for (key, path) in PATH_KEYS.into_iter().zip(paths) {
            if let Some(path) = path {
                let path = path.to_string_lossy();
                let quote = if path.contains('"') { '\'' } else { '"' };
                write!(f, ":{key}={quote}{path}{quote}")?;
            }
        }
        Ok(())
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ':' | ',' | ';' | '\u{feff}')
}

fn normalize(key: &str) -> String {
    key.to_ascii_lowercase().replace('-', "_")
}

fn split_key(text: &str) -> (&str, &str) {
    let end = text.find(|character| character == '=' || is_separator(character));
    text.split_at(end.unwrap_or(text.len()))
}

/// Splits `"inside"after`, where `after` is empty or begins with a separator.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let body = &text[1..];
    body.match_indices(quote)
        .map(|(end, _)| (&body[..end], &body[end + 1..]))
        .find(|(_, after)| after.chars().next().is_none_or(is_separator))
}

fn split_value(text: &str, is_path: bool) -> (&str, &str) {
    if let Some(quoted) = split_quoted(text.trim_start()) {
        return quoted;
    }
    let indent = text.len() - text.trim_start_matches([' ', '\t']).len();
    let end = text
        .match_indices(is_separator)
        .find(|&(index, _)| ends_path(&text[index..]) || (!is_path && index >= indent));
    let (value, after) = text.split_at(end.map_or(text.len(), |(index, _)| index));
    (value.trim(), after)
}

/// A path may hold separators, so it runs until a line ends or something like an option begins.
fn ends_path(text: &str) -> bool {
    let (key, after) = split_key(text.trim_start_matches(is_separator));
    let known = Options::KEYS.contains(&&*normalize(key));
    let assigns = after.trim_start().starts_with('=');
    let is_word = key
        .chars()
        .all(|c| c.is_ascii_alphabetic() || c == '_' || c == '-');
    let after_colon = text.trim_start().starts_with(':');
    text.starts_with(['\r', '\n'])
        || key.is_empty()
        || (known && (assigns || after_colon))
        || (after_colon && assigns && is_word)
}

fn mode(text: &str) -> Result<Mode, String> {
    match &*text.to_ascii_lowercase() {
        "repair" => Ok(Mode::Repair),
        "check" => Ok(Mode::Check),
        _ => Err("repair or check".to_owned()),
    }
}

fn flag(text: &str) -> Result<bool, String> {
    match &*text.to_ascii_lowercase() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("0 or 1".to_owned()),
    }
}

fn number<N>(text: &str, range: RangeInclusive<N>) -> Result<N, String>
where
    N: FromStr + PartialOrd + Display,
{
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("a number from {} to {}", range.start(), range.end()))
}

/// An empty path undoes an earlier one.
fn path(value: Option<&str>) -> Result<Option<PathBuf>, String> {
    let text = value.ok_or("a path")?;
    Ok((!text.is_empty()).then(|| text.into()))
}
