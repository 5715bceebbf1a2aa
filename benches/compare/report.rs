//! A run's figures, for the terminal, as JSON and in the docs.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde::Serialize;

use crate::bench::{Bench, source};
use crate::chart;
use crate::figure::{Figure, Measured, Target, Unit};
use crate::process::output;

#[derive(Serialize)]
pub struct Report {
    setting: String,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    figures: Vec<Figure>,
}

impl Report {
    pub fn new(bench: &Bench) -> Self {
        Self { setting: setting(bench), rows: Vec::new() }
    }

    /// Also prints the row.
    pub fn add(&mut self, name: &'static str, figures: Vec<Figure>) {
        for figure in &figures {
            println!("\n{}  [{name}]", figure.work);
            for side in &figure.sides {
                println!("  {:26} {:>12} {}", side.name, show(side.median, figure.unit), detail(side));
            }
            figure.targets.iter().for_each(|target| println!("  {}", verdict(figure, target)));
        }
        self.rows.push(Row { name, figures });
    }

    pub fn summary(&self) -> String {
        let targets: Vec<_> = self.figures("").flat_map(|figure| &figure.targets).collect();
        let met = targets.iter().filter(|target| target.met).count();
        format!("{met} of {} targets are met. {}", targets.len(), self.setting)
    }

    /// Replaces what lies between `<!-- GROUP -->` and `<!-- end -->`.
    pub fn write_docs(&self, groups: &[&str]) -> Result<()> {
        let path = source("docs/performance.md");
        let mut text = fs::read_to_string(&path)?;
        for &group in groups {
            let (marker, mut section) = (format!("<!-- {group} -->"), format!("{}\n\n", self.setting));
            if group == "compare" {
                fs::write(source("docs/performance.svg"), chart::draw(self.figures(group)))?;
                section += "![How many times better wakehost is than each peer](performance.svg)\n\n";
            }
            section += &table(self.figures(group).collect());
            let (before, rest) =
                text.split_once(&marker).with_context(|| format!("the docs lack {marker}"))?;
            let (_, after) = rest.split_once("<!-- end -->").context("the docs lack <!-- end -->")?;
            text = format!("{before}{marker}\n{section}<!-- end -->{after}");
        }
        Ok(fs::write(path, text)?)
    }

    fn figures(&self, group: &str) -> impl Iterator<Item = &Figure> {
        self.rows.iter().filter(move |row| row.name.starts_with(group)).flat_map(|row| &row.figures)
    }
}

fn table(figures: Vec<&Figure>) -> String {
    let has_targets = figures.iter().any(|figure| !figure.targets.is_empty());
    let line = |cells: [&str; 3]| format!("| {} |\n", cells[..2 + usize::from(has_targets)].join(" | "));
    let mut table = line(["Work", "Median", "Target"]) + &line(["---"; 3]);
    for figure in figures {
        let sides = figure.sides.iter().map(|side| {
            let name = if figure.sides.len() > 1 { format!("{}: ", side.name) } else { String::new() };
            format!("{name}**{}** {}", show(side.median, figure.unit), detail(side)).trim_end().to_owned()
        });
        let targets: Vec<_> = figure.targets.iter().map(|target| verdict(figure, target)).collect();
        table += &line([&figure.work, &sides.collect::<Vec<_>>().join("<br>"), &targets.join("<br>")]);
    }
    table
}

fn detail(side: &Measured) -> String {
    let spread = (side.rounds.len() > 1).then(|| format!("±{:.0}%", side.spread * 100.0));
    let latency = side.latency.map(|seconds| {
        let [median, p99] = seconds.map(|value| show(value, Unit::Seconds));
        format!("(p50 {median}, p99 {p99})")
    });
    spread.into_iter().chain(latency).collect::<Vec<_>>().join(" ")
}

fn verdict(figure: &Figure, Target { side, against, found, wanted, met }: &Target) -> String {
    let met = if *met { "met" } else { "MISSED" };
    let side = if *side == figure.sides[0].name { String::new() } else { format!("{side}: ") };
    match against {
        Some(other) => format!("{met}: {side}{}x {other}, for {wanted}x", digits(*found)),
        None => format!("{met}: at most {}", show(*wanted, figure.unit)),
    }
}

/// Three significant digits, or all that precede the point.
pub fn digits(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

fn show(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds if value < 1e-6 => format!("{} ns", digits(value * 1e9)),
        Unit::Seconds if value < 1e-3 => format!("{} µs", digits(value * 1e6)),
        Unit::Seconds if value < 1.0 => format!("{} ms", digits(value * 1e3)),
        Unit::Seconds => format!("{} s", digits(value)),
        Unit::PerSecond if value < 1e3 => format!("{value:.0}/s"),
        Unit::PerSecond => format!("{}k/s", digits(value / 1e3)),
        Unit::Bytes => ByteSize(value as u64).to_string(),
        Unit::Cores => format!("{}% of a core", digits(value * 100.0)),
    }
}

/// The hardware, and whatever else decides what the figures mean.
fn setting(bench: &Bench) -> String {
    let processor = fs::read_to_string("/proc/cpuinfo").ok().and_then(|text| {
        text.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1.to_owned()))
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (system, processor) = (std::env::consts::OS, processor.unwrap_or(std::env::consts::ARCH.into()));
    let node = output(Command::new("node").arg("--version")).unwrap_or("missing".into());
    let pinned = if bench.pin { "pinned" } else { "not pinned" };
    let caveat =
        if bench.quick || cfg!(debug_assertions) { " A trial run: its figures mean little." } else { "" };
    format!("Measured on {cores} cores of {processor}, {system}, {pinned}, with Node {node}.{caveat}")
}
