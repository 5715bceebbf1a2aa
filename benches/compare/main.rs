//! Runs wakehost, its peers and the floor on the same work. `docs/performance.md` has the method.

mod authoring;
mod bare;
mod bench;
mod chart;
mod client;
mod extism;
mod figure;
mod floor;
mod growth;
mod library;
mod main_job;
mod mcp;
mod memory;
mod process;
mod report;
mod requests;
mod server;
mod starts;
mod under_load;
mod wide;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use self::bench::Bench;
use self::figure::Figure;
use self::report::Report;

/// The binary's allocator, for the library and the floor too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Row = (&'static str, fn(&Bench) -> Result<Vec<Figure>>);

/// A name starts with its group, which has a table of its own in the docs.
const ROWS: &[Row] = &[
    ("compare/first/echo", |bench| library::echo(bench, 64, 3.0)),
    ("compare/echo-64kib", |bench| library::echo(bench, 64 << 10, 8.0)),
    ("compare/echo-1mib", |bench| library::echo(bench, 1 << 20, 8.0)),
    ("compare/first/start-service", starts::service),
    ("compare/start-host", starts::host),
    ("compare/memory", memory::each_app),
    ("compare/first/http-read", requests::read),
    ("compare/first/http-write", requests::write_together),
    ("compare/lone-write", requests::write_alone),
    ("compare/main-job", main_job::exchanges),
    ("compare/mcp-http", mcp::over_http),
    ("compare/mcp-stdio", mcp::over_stdio),
    ("compare/mcp-spawn", mcp::spawn_to_list),
    ("compare/under-load", under_load::third_app),
    ("wide/rust", |bench| wide::language(bench, wide::RUST)),
    ("wide/typescript", |bench| wide::language(bench, wide::TYPESCRIPT)),
    ("wide/python", |bench| wide::language(bench, wide::PYTHON)),
    ("wide/golang", |bench| wide::language(bench, wide::GO)),
    ("wide/clang", |bench| wide::language(bench, wide::C)),
    ("wide/data", wide::data),
    ("wide/fan-out", wide::fan_out),
    ("wide/large-commits", under_load::beside_large_commits),
    ("growth/sessions", growth::sessions),
    ("growth/keys", growth::keys),
    ("growth/wakes", growth::wakes),
    ("growth/subscribers", growth::subscribers),
    ("growth/files", growth::files),
    ("growth/apps", growth::apps),
    ("growth/full-host", memory::full_host),
];

#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// Run the rows whose names contain any of these; the groups are compare, wide and growth
    #[arg(default_value = "compare")]
    filters: Vec<String>,
    /// Print the names of all rows
    #[arg(long)]
    list: bool,
    /// One short round on small states: it shows that the rows work, and its figures mean little
    #[arg(long)]
    quick: bool,
    /// Leave the choice of cores to the system
    #[arg(long)]
    no_pin: bool,
    /// Rewrite the tables of the groups that ran whole, and the chart, in docs/
    #[arg(long)]
    report: bool,
    /// Write the JSON here, and not to target/tmp/bench/results.json
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
    /// Be the floor's process
    #[arg(long, hide = true, num_args = 2)]
    floor: Vec<String>,
}

fn main() -> Result<()> {
    // With backtraces on, Extism captures one in every call, and takes two to three times as long.
    // SAFETY: no other thread runs yet.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("RUST_LIB_BACKTRACE", "0")
    };
    let options = Options::parse();
    if let [mode, folder] = &options.floor[..] {
        return floor::run(mode, folder.as_ref());
    }
    if options.list {
        ROWS.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    let chosen = |name: &str| options.filters.iter().any(|filter| name.contains(filter));
    ensure!(ROWS.iter().any(|(name, _)| chosen(name)), "no row has such a name: see --list");

    let bench = Bench::new(options.quick, !options.no_pin)?;
    let mut report = Report::new(&bench);
    let mut failed = Vec::new();
    for &(name, run) in ROWS.iter().filter(|(name, _)| chosen(name)) {
        match run(&bench) {
            Ok(figures) => report.add(name, figures),
            Err(error) => {
                eprintln!("\n{name} failed: {error:#}");
                failed.push(name);
            }
        }
    }
    let json = options.json.unwrap_or_else(|| bench.work.join("results.json"));
    fs::write(&json, serde_json::to_string_pretty(&report)?)?;
    println!("\n{}\nAs JSON: {}", report.summary(), json.display());
    if options.report {
        let is_whole = |group: &str| {
            let mut rows = ROWS.iter().filter(|(name, _)| name.starts_with(group));
            rows.all(|(name, _)| chosen(name) && !failed.contains(name))
        };
        let groups: Vec<_> = ["compare", "wide", "growth"].into_iter().filter(|it| is_whole(it)).collect();
        ensure!(!groups.is_empty(), "--report needs every row of a group");
        report.write_docs(&groups)?;
    }
    ensure!(failed.is_empty(), "these rows failed: {}", failed.join(", "));
    Ok(())
}
