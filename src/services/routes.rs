//! A page's request, through the backend's `route` (P2, P3).

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use super::service::Service;
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::headers::{reaches_page, reaches_route, take_session_id};
use crate::contract::limits::{Limits, within};
use crate::sandbox::{Caller, MediaType, Request, Response};
use crate::sessions::OpenTab;

/// The headers that a response may have, and their bytes.
const HEADERS: usize = 100;
const HEADER_BYTES: usize = 64 * 1024;

impl Service {
    /// The route's path is the request's, without its first `base` bytes.
    pub async fn route(
        self: Arc<Self>,
        tab: Arc<OpenTab>,
        mut request: Box<http::Request<Bytes>>,
        base: usize,
    ) -> Result<http::Response<Bytes>> {
        let (app, limits, body) = (&self.home.app, self.home.limits(), request.body());
        within("the request", body.len(), "body", limits.body)?;
        let mut main = self.lane(body.len()).await?;
        let (named, query) = take_session_id(request.uri().query().unwrap_or_default());
        let shown = request.headers().iter().filter(|(name, _)| reaches_route(name));
        let headers: Vec<_> = shown
            .filter_map(|(name, value)| Some((name.as_str(), str::from_utf8(value.as_bytes()).ok()?)))
            .collect();

        let (chat, is_user, notices) = {
            let state = self.home.ledger.state();
            let tab = state.tab(&tab.token)?;
            let chat =
                named.as_deref().or(tab.session.as_deref()).and_then(|session| state.chat(session).ok());
            (
                chat.filter(|chat| chat.user == tab.user).cloned(),
                state.is_user(app, &tab.user),
                state.notices_waiting(app),
            )
        };
        if !is_user {
            self.readmit(&tab.user).await?;
        }
        let scope = chat.as_ref().map_or("", |chat| &chat.scope);
        let instance = self.ready(&mut main, scope, notices).await?;
        let session_id = chat.as_ref().map(|chat| &*chat.id);
        let caller = Caller { user_id: &tab.user, session_id, scope, delivery: None };
        let (method, path) = (request.method().as_str(), &request.uri().path()[base..]);
        let ran =
            instance.route(&caller, &Request { method, path, query: &query, headers: &headers, body }).await;
        let ran = self.refusal(ran, || format!("{method} {}", quoted(path)));
        drop(headers);
        let ran = ran.map(|returned| for_page(returned?, mem::take(request.headers_mut()), limits));
        let (response, gated) = self.conclude(&mut main.instance, ran, |call, _| call.commit());
        drop(main);

        gated.pass().await.and(response)
    }
}

/// The response's headers take the room of the request's, as hyper gives theirs to the next request.
fn for_page(returned: Response, mut headers: HeaderMap, limits: &Limits) -> Result<http::Response<Bytes>> {
    let wrong = |what: String| Error::new(Code::GuestError, format!("the route's response has {what}"));
    within("the response", returned.body.len(), "body", limits.body)?;
    let unfit = |name: &str| wrong(format!("a header {} that HTTP cannot carry", quoted(name)));
    let media_type = match returned.media_type {
        MediaType::Absent => None,
        MediaType::Json => Some(const { HeaderValue::from_static("application/json") }),
        MediaType::Bytes => Some(const { HeaderValue::from_static("application/octet-stream") }),
        MediaType::Text => Some(const { HeaderValue::from_static("text/plain; charset=utf-8") }),
        MediaType::Other(other) => Some(other.try_into().map_err(|_| unfit("content-type"))?),
    };
    let sizes = returned.headers.iter().map(|(name, value)| name.len() + value.len());
    let sizes = sizes.chain(media_type.iter().map(|value| "content-type".len() + value.len()));
    if sizes.clone().count() > HEADERS || sizes.sum::<usize>() > HEADER_BYTES {
        let detail =
            format!("the route's response has over {HEADERS} headers, or over {HEADER_BYTES} bytes of them");
        return Err(Error::new(Code::TooLarge, detail));
    }
    let status =
        StatusCode::from_u16(returned.status).ok().filter(|status| (200..600).contains(&status.as_u16()));
    let status =
        status.ok_or_else(|| wrong(format!("the status {}, which is not 200 to 599", returned.status)))?;
    headers.clear();
    if let Some(media_type) = media_type {
        headers.insert(CONTENT_TYPE, media_type);
    }
    for (name, value) in returned.headers {
        let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) = header.ok_or_else(|| unfit(&name))?;
        if reaches_page(&name) {
            headers.append(name, value);
        }
    }
    let mut response = http::Response::new(Bytes::from(returned.body));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}
