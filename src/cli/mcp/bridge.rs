//! The bridge's two connections to its host: the lease, and the client's messages.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use url::{Position, Url};

use super::beacon::Beacon;
use super::leases::{PATH, Report, Request};
use super::relay::{BUFFER, Relay};
use crate::Error;
use crate::mcp::routes::STDIO;

/// How long a host may take over the head of its answer.
const PATIENCE: Duration = Duration::from_secs(20);

/// Sends a request, and reads the head of its answer. What follows is lines of JSON, both ways.
fn connect(
    url: &Url,
    request: &str,
    headers: &str,
    body: &str,
    status: &str,
) -> anyhow::Result<BufReader<TcpStream>> {
    let authority = &url[Position::BeforeHost..Position::AfterPort];
    let mut stream = TcpStream::connect(&*url.socket_addrs(|| None)?)
        .with_context(|| format!("no host answers at {authority}"))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let length = body.len();
    stream.write_all(
        format!("{request}\r\nHost: {authority}\r\n{headers}Content-Length: {length}\r\n\r\n{body}")
            .as_bytes(),
    )?;
    let mut stream = BufReader::with_capacity(BUFFER, stream);
    let head = (&mut stream).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head
        .collect::<io::Result<Vec<_>>>()
        .with_context(|| format!("the host at {authority} does not answer"))?;
    let answer = head.first().and_then(|line| line.split_once(' ')).map_or("nothing", |(_, answer)| answer);
    ensure!(answer.starts_with(status), "the host at {authority} answers {answer}");
    stream.get_ref().set_read_timeout(None)?;
    Ok(stream)
}

/// A chat that lasts as long as this connection.
pub(super) struct Lease {
    reports: BufReader<TcpStream>,
    endpoint: Url,
}

impl Lease {
    pub(super) fn take(host: &Beacon, request: &Request) -> anyhow::Result<Self> {
        let headers = format!("Authorization: Bearer {}\r\n", host.token);
        // In HTTP/1.0 the answer comes without chunks.
        let mut reports = connect(
            &host.url,
            &format!("POST {PATH} HTTP/1.0"),
            &headers,
            &serde_json::to_string(request)?,
            "200",
        )?;
        let Report::Endpoint(endpoint) = next_report(&mut reports)? else {
            bail!("the host gave no endpoint")
        };
        Ok(Self { reports, endpoint: endpoint.parse()? })
    }
}

fn next_report(reports: &mut impl BufRead) -> anyhow::Result<Report> {
    match serde_json::from_str(&reports.lines().next().context("the host has shut down")??)? {
        Report::Failed { code, detail } => bail!(Error::new(code, detail)),
        report => Ok(report),
    }
}

fn open(endpoint: &Url) -> anyhow::Result<BufReader<TcpStream>> {
    let headers = format!("Connection: upgrade\r\nUpgrade: {STDIO}\r\n");
    connect(endpoint, &format!("GET {} HTTP/1.1", endpoint.path()), &headers, "", "101")
}

pub(super) fn to_endpoint(endpoint: &Url) -> anyhow::Result<()> {
    Relay::start(None).run(open(endpoint)?)
}

pub(super) fn with_lease(relay: Relay, Lease { mut reports, endpoint }: Lease) -> anyhow::Result<()> {
    let messages = open(&endpoint)?;
    let socket = messages.get_ref().try_clone()?;
    let relaying = thread::spawn(move || relay.run(messages));
    let opened = next_report(&mut reports);
    match &opened {
        Ok(Report::Opened(pages)) => pages.iter().for_each(|(app, url)| tracing::info!("{app} is at {url}")),
        // The host still answers what it was asked, so that the client shows the cause too.
        _ => drop(socket.shutdown(Shutdown::Write)),
    }
    let relayed = relaying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    opened.and(relayed)
}
