//! A page's reads and durable writes, over HTTP.

use std::cell::RefCell;

use anyhow::{Result, ensure};

use crate::bench::Bench;
use crate::client::{self, CLIENTS, Connection, load};
use crate::figure::{Figure, Side, Unit, side};
use crate::process::Core;
use crate::server::{Kind, Server, state};

const KINDS: [Kind; 4] = [Kind::Wakehost, Kind::Node, Kind::Workerd, Kind::Floor];

pub fn read(bench: &Bench) -> Result<Vec<Figure>> {
    let sides = KINDS.into_iter().map(|kind| reader(bench, kind)).collect::<Result<_>>()?;
    let figure = Figure::measure(bench, "HTTP: read 200 B of state, 32 connections", Unit::PerSecond, sides)?;
    let figure = figure.target("wakehost", 5.0, "workerd").target("wakehost", 1.0, "Node");
    Ok(vec![figure.target("wakehost", 0.8, "floor")])
}

pub fn write_together(bench: &Bench) -> Result<Vec<Figure>> {
    let figure = write(bench, "HTTP: a durable read-modify-write, 32 connections", CLIENTS)?;
    Ok(vec![figure.target("wakehost", 5.0, "workerd").target("wakehost", 5.0, "Node")])
}

pub fn write_alone(bench: &Bench) -> Result<Vec<Figure>> {
    let figure = write(bench, "HTTP: a durable read-modify-write, 1 connection", 1)?;
    Ok(vec![figure.target("wakehost", 0.85, "floor")])
}

fn write(bench: &Bench, work: &str, connections: usize) -> Result<Figure> {
    let sides = KINDS.into_iter().map(|kind| writer(bench, kind, connections)).collect::<Result<_>>()?;
    Figure::measure(bench, work, Unit::PerSecond, sides)
}

fn reader(bench: &Bench, kind: Kind) -> Result<Side<'_>> {
    let (server, tab) = Server::running(bench, kind, &bench.folder()?)?;
    let (path, state) = (format!("{tab}api/store/state"), state());
    Ok(side(kind.name(), move || {
        client::run(bench, Core::Client, async || {
            let mut connections = server.pages(CLIENTS).await?;
            let read = async |connection: &mut Connection| {
                ensure!(connection.call("GET", &path, "").await? == state.as_bytes(), "the state differs");
                Ok(())
            };
            load(bench.time(700), &mut connections, read).await
        })
    }))
}

/// Every request raises one count, and all the replies together must be each number once.
fn writer(bench: &Bench, kind: Kind, connections: usize) -> Result<Side<'_>> {
    let (server, tab) = Server::running(bench, kind, &bench.folder()?)?;
    let (path, mut last) = (format!("{tab}api/count"), 0);
    Ok(side(kind.name(), move || {
        client::run(bench, Core::Client, async || {
            let (mut connections, counts) = (server.pages(connections).await?, RefCell::new(Vec::new()));
            let raise = async |connection: &mut Connection| {
                let count: u64 = connection.json("POST", &path, "").await?;
                counts.borrow_mut().push(count);
                Ok(())
            };
            let sample = load(bench.time(700), &mut connections, raise).await?;
            let mut counts = counts.into_inner();
            counts.sort_unstable();
            for count in counts {
                ensure!(count == last + 1, "the count went from {last} to {count}");
                last = count;
            }
            Ok(sample)
        })
    }))
}
