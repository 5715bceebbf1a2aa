//! The arguments of `backend`'s exports. The generated ones own their bytes, which would copy every body twice.

use wasmtime::component::{ComponentType, Lower};

use super::bindings::exports::wakehost::host::backend;
use super::bindings::exports::wakehost::host::packed::Lengths;
use super::{MediaType, Response};

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct Caller<'a> {
    #[component(name = "user-id")]
    pub user_id: &'a str,
    #[component(name = "session-id")]
    pub session_id: Option<&'a str>,
    pub scope: &'a str,
    pub delivery: Option<&'a str>,
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a [(&'a str, &'a str)],
    pub body: &'a [u8],
}

impl Request<'_> {
    /// Replaces `text` by that of `packed.route`.
    pub(super) fn pack(&self, caller: &Caller, text: &mut String) -> Lengths {
        text.clear();
        let mut add = |part: &str| {
            text.push_str(part);
            part.len() as u32
        };
        let lengths = Lengths {
            path: add(self.path),
            query: add(self.query),
            method: add(self.method),
            user_id: add(caller.user_id),
            session_id: add(caller.session_id.unwrap_or_default()),
            scope: add(caller.scope),
        };
        text.extend(self.headers.iter().flat_map(|(name, value)| [name, ":", value, "\n"]));
        lengths
    }
}

impl From<backend::Response> for Response {
    fn from(backend::Response { status, headers, body }: backend::Response) -> Self {
        Self { status, media_type: MediaType::Absent, headers, body }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct Notice<'a> {
    pub kind: &'a str,
    #[component(name = "user-id")]
    pub user_id: Option<&'a str>,
    #[component(name = "session-id")]
    pub session_id: Option<&'a str>,
    pub data: &'a str,
}
