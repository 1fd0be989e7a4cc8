//! `cuwarden explain`, and the manual's page on rules. Both come from the files in `format/rules/`.
//!
//! A file has a line of severity, a line of summary, a blank line, and then Markdown that also
//! reads well on a terminal.

use std::io::{self, Write};

use cuwarden_format::Rule;

pub struct Explanation {
    pub severity: &'static str,
    pub summary: &'static str,
    pub body: &'static str,
}

impl Explanation {
    pub fn of(rule: Rule) -> Explanation {
        let mut parts = rule.page().splitn(3, '\n').map(str::trim);
        let mut next = || parts.next().unwrap_or_default();
        Explanation {
            severity: next(),
            summary: next(),
            body: next(),
        }
    }
}

pub fn run(rule: Option<Rule>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match rule {
        Some(rule) => write!(out, "{rule}\n\n{}", entry(rule)),
        None => Rule::ALL
            .into_iter()
            .try_for_each(|rule| writeln!(out, "{rule:25}{}", Explanation::of(rule).summary)),
    }
}

fn entry(rule: Rule) -> String {
    let Explanation {
        severity,
        summary,
        body,
    } = Explanation::of(rule);
    let fix = rule.fix();
    format!("{summary}\n\nSeverity: {severity}.\n\n{body}\n\nHow to fix it: {fix}.\n")
}

/// The text of docs/rules.md.
pub fn manual_page() -> String {
    let mut page = include_str!("../../format/rules/introduction.md").to_owned();
    page += "\n| Rule | Severity | What happened |\n|---|---|---|\n";
    for rule in Rule::ALL {
        let Explanation {
            severity, summary, ..
        } = Explanation::of(rule);
        page += &format!("| [`{rule}`](#{rule}) | {severity} | {summary} |\n");
    }
    for rule in Rule::ALL {
        page += &format!("\n## {rule}\n\n{}", entry(rule));
    }
    page
}
