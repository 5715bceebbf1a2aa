//! The main job over HTTP: a move, its wake, the turn, the tool call, and the event at the page.

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::bench::Bench;
use crate::client::{self, CLIENTS, Connection, load};
use crate::figure::{Figure, Side, Unit, side};
use crate::process::Core;
use crate::server::{Kind, Server};

const TYPESCRIPT: &str = "wakehost with TypeScript";

pub fn exchanges(bench: &Bench) -> Result<Vec<Figure>> {
    let sides = vec![
        player(bench, "wakehost", Kind::Wakehost, "rust")?,
        player(bench, TYPESCRIPT, Kind::Wakehost, "ts")?,
        player(bench, "Node", Kind::Node, "rust")?,
    ];
    let work = "The main job, 32 chats: move, wake, turn, tool call, event, all durable";
    let figure = Figure::measure(bench, work, Unit::PerSecond, sides)?;
    Ok(vec![figure.target("wakehost", 3.0, "Node").target(TYPESCRIPT, 2.0, "Node")])
}

fn player<'a>(bench: &'a Bench, name: &str, kind: Kind, guest: &'static str) -> Result<Side<'a>> {
    let (server, app) = (Server::empty(bench, kind, Core::Server)?, bench.guest(guest)?);
    client::run(bench, Core::Client, async || server.install(&mut server.connect().await?, &app).await)?;
    let mut ids = 0..;
    Ok(side(name, move || {
        client::run(bench, Core::Client, async || {
            let mut chats = Vec::new();
            for id in ids.by_ref().take(CLIENTS) {
                chats.push(Chat::open(&server, &format!("chat-{id}")).await?);
            }
            load(bench.time(1000), &mut chats, Chat::exchange).await
        })
    }))
}

/// A person's page, and the host application's part in their chat.
struct Chat {
    page: Connection,
    events: Connection,
    control: Connection,
    move_path: String,
    turn_path: String,
    call_path: String,
    ply: u64,
}

#[derive(Deserialize)]
struct Turn {
    id: String,
    message: String,
}

#[derive(Deserialize)]
struct Output {
    text: String,
}

impl Chat {
    async fn open(server: &Server, id: &str) -> Result<Self> {
        let mut control = server.connect().await?;
        let tab = server.open(&mut control, id, "bench").await?;
        let mut events = Connection::open(server.port, "").await?;
        events.subscribe(&format!("{tab}events")).await?;
        Ok(Self {
            page: Connection::open(server.port, "").await?,
            events,
            control,
            move_path: format!("{tab}api/move"),
            turn_path: format!("/v1/turns/next?wait=30&session={id}"),
            call_path: format!("/v1/sessions/{id}/calls"),
            ply: 0,
        })
    }

    async fn exchange(&mut self) -> Result<()> {
        let ply: u64 = self.page.json("POST", &self.move_path, "").await?;
        ensure!(ply == self.ply + 1, "ply {ply} follows {}", self.ply);
        let Turn { id, message } = self.control.json("POST", &self.turn_path, "").await?;
        ensure!(message == format!("Answer ply {ply}."), "the turn says {message:?}");
        let call = format!(r#"{{"name":"bench__answer","arguments":{{"ply":{ply}}}}}"#);
        let Output { text } = self.control.json("POST", &self.call_path, &call).await?;
        ensure!(text == "Played.", "the tool says {text:?}");
        self.ply = self.events.event().await?;
        ensure!(self.ply == ply + 1, "the page hears of ply {} after {ply}", self.ply);
        self.control.call("DELETE", &format!("/v1/turns/{id}"), "").await.map(drop)
    }
}
