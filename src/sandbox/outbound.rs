//! `wasi:http`, to the origins that an app is granted and no others (D5).

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};

use http_body_util::{BodyExt, Limited};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks, WasiHttpView};

use super::guest::Guest;
use crate::call::{Call, Level};
use crate::contract::address::{is_local_name, is_public};
use crate::contract::error::quoted;

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Exchange = Box<dyn Future<Output = Result<(http::Response<WasiBody>, Completion), Error>> + Send>;

/// It follows no redirect, as the next origin may not be granted, and uses no proxy, which would resolve
/// names out of our sight. It keeps no cookies, so apps can share it.
static CLIENT: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
    builder.no_gzip().http1_only().pool_max_idle_per_host(4).dns_resolver(Arc::new(PublicNames)).build()
});

/// The longest method, authority or path of a request.
const PART_LENGTH: usize = 16 * 1024;

/// wasmtime-wasi-http keeps these parts of a request at any length, in the host's memory.
pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    type Store<'a> = StoreContextMut<'a, Guest>;
    type Arguments<T> = (Resource<OutgoingRequest>, T);
    let too_long = |part: &String| part.len() > PART_LENGTH;
    let mut types = linker.instance("wasi:http/types@0.2.12")?;
    types.func_wrap(
        "[method]outgoing-request.set-method",
        move |mut store: Store, (request, method): Arguments<Method>| {
            let refused = matches!(&method, Method::Other(name) if too_long(name));
            Ok((if refused { Err(()) } else { store.data_mut().http().set_method(request, method)? },))
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-authority",
        move |mut store: Store, (request, part): Arguments<Option<String>>| {
            Ok((if part.iter().any(too_long) {
                Err(())
            } else {
                store.data_mut().http().set_authority(request, part)?
            },))
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-path-with-query",
        move |mut store: Store, (request, part): Arguments<Option<String>>| {
            Ok((if part.iter().any(too_long) {
                Err(())
            } else {
                store.data_mut().http().set_path_with_query(request, part)?
            },))
        },
    )
}

impl WasiHttpHooks for Call {
    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        32 * 1024
    }

    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Exchange {
        let (home, gate) = (self.home.clone(), self.earlier_commits());
        let url = Url::parse(&request.uri().to_string()).map_err(|_| Error::HttpRequestUriInvalid).and_then(
            |url| {
                if self.rights.grants.http.iter().any(|origin| origin.holds(&url))
                    && request.method() != http::Method::CONNECT
                {
                    return Ok(url);
                }
                let origin = quoted(&url.origin().ascii_serialization());
                home.log.write(Level::Warn, &format!("not_granted: the grant `http` does not list {origin}"));
                Err(Error::HttpRequestDenied)
            },
        );
        Box::new(async move {
            let (url, handle) = (url?, home.quota.hold_handle().ok_or(Error::ConnectionLimitReached)?);
            let unsaved = |error: crate::Error| Error::InternalError(Some(error.detail));
            gate.map_err(unsaved)?.pass().await.map_err(unsaved)?;
            let client = CLIENT.as_ref().map_err(|cause| Error::InternalError(Some(cause.to_string())))?;
            let (parts, body) = request.into_parts();
            let limit = usize::try_from(home.limits().body.as_u64()).unwrap_or(usize::MAX);
            // A guest opens a body for every request, and servers refuse a chunked GET.
            let has_body =
                !parts.method.is_safe() || parts.headers.contains_key(http::header::CONTENT_LENGTH);
            let mut request = client
                .request(parts.method.clone(), url)
                .headers(parts.headers)
                .timeout(home.limits().call_time);
            if has_body {
                request =
                    request.body(reqwest::Body::wrap_stream(Limited::new(body, limit).into_data_stream()));
            }
            let patience =
                options.and_then(|options| options.first_byte_timeout).unwrap_or(home.limits().call_time);
            let response = tokio::time::timeout(patience, request.send())
                .await
                .map_err(|_| Error::HttpResponseTimeout)?;
            let response = http::Response::from(response.map_err(|error| code_of(&error))?);
            // The connection is in use for as long as the guest holds the body.
            let translate = move |error| {
                let _held = &handle;
                code_of(&error)
            };
            let response = response.map(|body| body.map_err(translate).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Completion))
        })
    }
}

fn code_of(error: &reqwest::Error) -> Error {
    let causes = || std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    if let Some(refusal) = causes().find_map(|cause| cause.downcast_ref::<Unresolved>()) {
        return match refusal {
            Unresolved::Unknown(_) => Error::DestinationNotFound,
            Unresolved::NotPublic => Error::DestinationIpProhibited,
        };
    }
    match causes().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind) {
        _ if error.is_timeout() => Error::HttpResponseTimeout,
        _ if causes().any(|cause| cause.is::<http_body_util::LengthLimitError>()) => {
            Error::HttpRequestBodySize(None)
        }
        Some(io::ErrorKind::ConnectionRefused) => Error::ConnectionRefused,
        _ => Error::InternalError(causes().last().map(ToString::to_string)),
    }
}

#[derive(Debug, thiserror::Error)]
enum Unresolved {
    #[error(transparent)]
    Unknown(io::Error),
    #[error("a public name resolves to a private address")]
    NotPublic,
}

/// Resolves names for the client, which connects to just these addresses: no second answer can differ.
struct PublicNames;

impl Resolve for PublicNames {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<_> =
                tokio::net::lookup_host((name.as_str(), 0)).await.map_err(Unresolved::Unknown)?.collect();
            check(name.as_str(), found.iter().map(SocketAddr::ip))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn check(name: &str, mut addresses: impl Iterator<Item = IpAddr>) -> Result<(), Unresolved> {
    if is_local_name(name) || addresses.all(is_public) { Ok(()) } else { Err(Unresolved::NotPublic) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(name: &str, addresses: &[&str]) -> bool {
        check(name, addresses.iter().map(|address| address.parse().unwrap())).is_ok()
    }

    #[test]
    fn one_private_address_among_public_ones_refuses_a_public_name() {
        assert!(allows("api.example.com", &["8.8.8.8", "2606:4700::1"]));
        assert!(!allows("api.example.com", &["8.8.8.8", "127.0.0.1"]));
    }

    #[test]
    fn a_local_name_may_be_private() {
        assert!(allows("localhost", &["127.0.0.1", "::1"]));
        assert!(allows("ci.internal", &["10.0.0.7"]));
    }
}
