//! Measuring several sides in interleaved rounds, and judging their medians.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::bench::Bench;

/// However fast a side is, one round of it ends after this many operations.
pub const MOST: usize = 2_000_000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Seconds,
    PerSecond,
    Bytes,
    Cores,
}

/// One side's result in one round.
pub struct Sample {
    pub value: f64,
    /// The median and the 99th percentile of a request's seconds.
    pub latency: Option<[f64; 2]>,
}

impl From<f64> for Sample {
    fn from(value: f64) -> Self {
        Self { value, latency: None }
    }
}

pub type Side<'a> = (String, Box<dyn FnMut() -> Result<Sample> + 'a>);

pub fn side<'a, S: Into<Sample>>(name: &str, mut round: impl FnMut() -> Result<S> + 'a) -> Side<'a> {
    (name.into(), Box::new(move || round().map(Into::into)))
}

/// One line of a table.
#[derive(Serialize)]
pub struct Figure {
    pub work: String,
    pub unit: Unit,
    pub sides: Vec<Measured>,
    pub targets: Vec<Target>,
}

#[derive(Serialize)]
pub struct Measured {
    pub name: String,
    pub median: f64,
    /// Half the range of the rounds, as a share of the median.
    pub spread: f64,
    pub latency: Option<[f64; 2]>,
    pub rounds: Vec<f64>,
}

#[derive(Serialize)]
pub struct Target {
    pub side: String,
    /// With another side, `found` and `wanted` say how many times better `side` is. Without, they are in the unit.
    pub against: Option<String>,
    pub found: f64,
    pub wanted: f64,
    pub met: bool,
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share) as usize).min(values.len() - 1)]
}

/// The mean seconds of an operation, repeated for about `time`. The clock is read once for each batch.
pub async fn mean(time: Duration, mut operation: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let (start, mut done) = (Instant::now(), 0);
    while done == 0 || (start.elapsed() < time && done < MOST) {
        for _ in 0..=done / 8 {
            operation().await?;
            done += 1;
        }
    }
    Ok(start.elapsed().as_secs_f64() / done as f64)
}

/// The median of what an operation gives, repeated for about `time`. It times itself, and can so clean up.
pub fn median(time: Duration, mut operation: impl FnMut() -> Result<f64>) -> Result<f64> {
    let (start, mut values) = (Instant::now(), vec![operation()?]);
    while start.elapsed() < time && values.len() < MOST {
        values.push(operation()?);
    }
    Ok(percentile(&mut values, 0.5))
}

impl Measured {
    fn new(name: String, samples: &[Sample]) -> Self {
        let rounds: Vec<_> = samples.iter().map(|sample| sample.value).collect();
        let [least, median, most] = [0.0, 0.5, 1.0].map(|share| percentile(&mut rounds.clone(), share));
        let spread = if median > 0.0 { (most - least) / 2.0 / median } else { 0.0 };
        let latency = samples.iter().find(|sample| sample.value == median).and_then(|it| it.latency);
        Self { name, median, spread, latency, rounds }
    }
}

impl Figure {
    /// Each round starts with another side. The first do not count: under load, a JIT takes over a second to warm.
    pub fn measure(bench: &Bench, work: &str, unit: Unit, mut sides: Vec<Side>) -> Result<Self> {
        let mut samples: Vec<Vec<Sample>> = sides.iter().map(|_| Vec::new()).collect();
        let warming = if unit == Unit::PerSecond { 2 } else { 1 };
        for round in 0..warming + bench.rounds() {
            for index in (0..sides.len()).map(|turn| (round + turn) % samples.len()).collect::<Vec<_>>() {
                let (name, run) = &mut sides[index];
                samples[index].push(run().with_context(|| name.clone())?);
            }
        }
        let sides = sides.into_iter().zip(samples).map(|((name, _), it)| Measured::new(name, &it[warming..]));
        Ok(Self { work: work.into(), unit, sides: sides.collect(), targets: Vec::new() })
    }

    /// A figure of wakehost alone, from rounds that have run already.
    pub fn of(work: &str, unit: Unit, rounds: impl IntoIterator<Item = f64>) -> Self {
        let samples: Vec<_> = rounds.into_iter().map(Sample::from).collect();
        let sides = vec![Measured::new("wakehost".into(), &samples)];
        Self { work: work.into(), unit, sides, targets: Vec::new() }
    }

    /// Wants `side` to be at least so many times as good as `against`.
    pub fn target(mut self, side: &str, wanted: f64, against: &str) -> Self {
        let [ours, theirs] = [side, against].map(|name| {
            self.sides.iter().find(|side| side.name == name).expect("a target names a side").median
        });
        let found = if self.unit == Unit::PerSecond { ours / theirs } else { theirs / ours };
        let (side, against) = (side.into(), Some(against.into()));
        self.targets.push(Target { side, against, found, wanted, met: found >= wanted });
        self
    }

    /// Wants the first side to stay within a bound.
    pub fn at_most(mut self, wanted: f64) -> Self {
        let (side, found) = (self.sides[0].name.clone(), self.sides[0].median);
        self.targets.push(Target { side, against: None, found, wanted, met: found <= wanted });
        self
    }
}
