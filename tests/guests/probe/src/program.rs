//! Runs a program, and has the steps that call no interface of their own.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::exports::wakehost::host::backend::{Media, Tool, ToolResult};
use crate::text::Text;
use crate::wakehost::host::{log, settings};
use crate::{files, granted, host, refusal, system};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
enum Step {
    /// Runs `steps`, in which `$n` becomes the round's number. Reports the last round.
    Repeat {
        times: u32,
        steps: Vec<Value>,
    },
    /// Runs `steps` if the call has this subject.
    When {
        subject: String,
        steps: Vec<Value>,
    },
    /// Runs `steps` only the first `times` times, which the file `/data/<name>` counts.
    AtFirst {
        name: String,
        times: usize,
        steps: Vec<Value>,
    },
    /// Makes `/data/<name>.reached`, then waits for `/data/<name>.open`.
    Pause {
        name: String,
    },
    /// Waits for `/data/<path>`.
    AwaitFile {
        path: String,
    },
    Sleep {
        ms: u64,
    },
    /// Reports the call: its export, subject, caller and input.
    About,
    /// Writes the results so far to the log, as `fail` and `trap` do first.
    Report,
    /// Appends what `about` reports to the JSON array under this key of the store.
    Journal {
        key: String,
    },
    /// Adds one to a counter in the instance's memory, and reports it.
    Count,

    /// Returns `err`.
    Fail {
        message: Option<Text>,
    },
    Trap,
    Panic {
        message: String,
    },
    Exit,
    Overflow,
    /// Computes for so long, or for ever.
    Spin {
        ms: Option<u64>,
    },
    /// Takes memory, writes to it, and keeps it.
    Allocate {
        bytes: usize,
    },

    Respond(Reply),
    Result(Answer),
    Lines {
        lines: Vec<Text>,
    },
    Register {
        tools: Vec<Registration>,
    },
    #[serde(other)]
    Other,
}

/// A route's response. Its body is the results, unless one is given.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub status: Option<u16>,
    pub headers: Vec<(String, String)>,
    pub body: Option<Text>,
}

/// A tool's result. Its text is the results, unless one is given.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    text: Option<Text>,
    structured: Option<Value>,
    /// Pairs of a media type and data.
    media: Vec<(String, Text)>,
    is_error: bool,
    terminate: bool,
}

/// A tool to register. Without a schema, it takes any object.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Registration {
    name: String,
    description: Option<Text>,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
    sealed: Vec<String>,
    annotations: Option<Value>,
}

/// One call of an export, and what its program has made so far.
#[derive(Default)]
pub struct Call {
    about: Value,
    pub results: Vec<Value>,
    pub response: Option<Reply>,
    pub answer: Option<Answer>,
    pub lines: Vec<String>,
    pub tools: Option<Vec<Registration>>,
}

impl Call {
    pub fn run(about: Value, steps: &[Value]) -> Result<Self, String> {
        let mut call = Self { about, ..Self::default() };
        call.results = call.steps(steps)?;
        Ok(call)
    }

    /// Runs the program in the setting that is named after the export, and reports in the log.
    pub fn from_setting(about: Value) -> Result<Self, String> {
        let setting = about["export"].as_str().and_then(settings::get);
        let steps: Vec<Value> = parse(setting.as_deref().unwrap_or("[]").as_bytes())?;
        let call = Self::run(about, &steps)?;
        call.report(&call.results);
        Ok(call)
    }

    fn report(&self, results: &[Value]) {
        let mut report = self.about.clone();
        report["results"] = results.into();
        // A tool's input may hold sealed values, which tests look for in the log.
        report["input"].take();
        log::write(log::Level::Debug, &format!("report {report}"));
    }

    fn steps(&mut self, steps: &[Value]) -> Result<Vec<Value>, String> {
        let mut results = Vec::new();
        for step in steps {
            if matches!(step["op"].as_str(), Some("report" | "fail" | "trap")) {
                self.report(&results);
            }
            results.push(self.step(step)?);
        }
        Ok(results)
    }

    fn step(&mut self, step: &Value) -> Result<Value, String> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        match read(step)? {
            Step::Repeat { times, steps } => {
                let template = Value::from(steps).to_string();
                let mut last = Vec::new();
                for n in 0..times {
                    last =
                        self.steps(&parse::<Vec<_>>(template.replace("$n", &n.to_string()).as_bytes())?)?;
                }
                return Ok(last.into());
            }
            Step::When { subject, steps } if self.about["subject"] == subject => {
                return Ok(self.steps(&steps)?.into());
            }
            Step::When { .. } | Step::Report => {}
            Step::AtFirst { name, times, steps } => {
                let path = format!("/data/{name}");
                let before = fs::read(&path).map_or(0, |marks| marks.len());
                if before < times {
                    fs::write(path, "x".repeat(before + 1)).map_err(|error| error.to_string())?;
                    return Ok(self.steps(&steps)?.into());
                }
            }
            Step::Pause { name } => {
                fs::write(format!("/data/{name}.reached"), "").map_err(|error| error.to_string())?;
                await_file(&format!("{name}.open"));
            }
            Step::AwaitFile { path } => await_file(&path),
            Step::Sleep { ms } => thread::sleep(Duration::from_millis(ms)),
            Step::About => return Ok(self.about.clone()),
            Step::Journal { key } => return Ok(host::append(&key, &self.about)),
            Step::Count => return Ok((COUNT.fetch_add(1, Ordering::Relaxed) + 1).into()),
            Step::Fail { message } => return Err(message.map_or("the probe failed".into(), String::from)),
            Step::Trap => std::arch::wasm32::unreachable(),
            Step::Panic { message } => panic!("{message}"),
            Step::Exit => std::process::exit(3),
            Step::Overflow => recurse(),
            Step::Spin { ms } => {
                let start = Instant::now();
                while ms.is_none_or(|ms| start.elapsed() < Duration::from_millis(ms)) {
                    (0..100_000).for_each(|n| _ = black_box(n));
                }
            }
            Step::Allocate { bytes } => {
                let mut memory = Vec::<u8>::new();
                if let Err(error) = memory.try_reserve_exact(bytes) {
                    return Ok(refusal("out-of-memory", error));
                }
                memory.resize(bytes, 1);
                black_box(memory.leak());
            }
            Step::Respond(reply) => self.response = Some(reply),
            Step::Result(answer) => self.answer = Some(answer),
            Step::Lines { lines } => self.lines.extend(lines.into_iter().map(String::from)),
            Step::Register { tools } => self.tools.get_or_insert_default().extend(tools),
            Step::Other => {
                let result = host::run(read(step)?);
                let result = if result.is_some() { result } else { granted::run(read(step)?) };
                let result = if result.is_some() { result } else { files::run(read(step)?) };
                return result.map_or_else(|| read(step).map(system::run), Ok);
            }
        }
        Ok(Value::Null)
    }
}

impl Answer {
    pub fn into_result(self, results: Vec<Value>) -> ToolResult {
        let media =
            self.media.into_iter().map(|(media_type, data)| Media { media_type, data: data.0.into() });
        ToolResult {
            text: self.text.map_or_else(|| Value::from(results).to_string(), String::from),
            structured: self.structured.map(json_text),
            media: media.collect(),
            is_error: self.is_error,
            terminate: self.terminate,
        }
    }
}

impl Registration {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }
}

impl From<Registration> for Tool {
    fn from(tool: Registration) -> Self {
        let any =
            || json!({ "type": "object", "properties": { "program": { "type": "array", "items": {} } } });
        Self {
            name: tool.name,
            description: tool.description.map_or("Runs a program.".into(), String::from),
            input_schema: json_text(tool.input_schema.unwrap_or_else(any)),
            output_schema: tool.output_schema.map(json_text),
            sealed: tool.sealed,
            annotations: tool.annotations.map(json_text),
        }
    }
}

/// A string goes as it is, so that a test can hand the host broken JSON.
fn json_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| format!("the probe cannot read its input: {error}"))
}

fn read<T: DeserializeOwned>(step: &Value) -> Result<T, String> {
    T::deserialize(step).map_err(|error| format!("the probe cannot read the step {}: {error}", step["op"]))
}

fn await_file(path: &str) {
    while fs::metadata(format!("/data/{path}")).is_err() {
        thread::sleep(Duration::from_millis(5));
    }
}

fn recurse() {
    if black_box(true) {
        recurse();
    }
    black_box(());
}
