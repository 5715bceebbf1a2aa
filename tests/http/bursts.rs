//! Small answers that wait for those of other connections all arrive, whole and in order.

use futures_util::future::join_all;
use url::Url;

use super::served::Served;
use super::wire::Bare;

/// A request for the probe to echo `body`.
fn echo(url: &str, body: &str, header: &str) -> String {
    let url = Url::parse(url).unwrap();
    let (path, host, length) = (url.path(), url.authority(), body.len());
    format!("POST {path}api/echo HTTP/1.1\r\nhost: {host}\r\ncontent-length: {length}\r\n{header}\r\n{body}")
}

#[tokio::test]
async fn many_connections_get_their_own_answers_up_to_the_one_that_closes_them() {
    let (_served, page) = Served::with_probe("").await;
    let converse = async |client: usize| {
        let mut bare = Bare::connect(&page.url).await;
        // The sizes cross the one up to which an answer waits.
        for round in 0..30 {
            let body = format!("{client}/{round};").repeat(round * 20);
            bare.write(echo(&page.url, &body, "")).await;
            assert_eq!(bare.reply().await.text(), body);
        }
        bare.write(echo(&page.url, "last", "connection: close\r\n")).await;
        assert_eq!(bare.reply().await.text(), "last");
        assert_eq!(bare.rest().await, b"");
    };
    join_all((0..16).map(converse)).await;
}
