//! The arguments of `backend`'s exports. The generated ones own their bytes, which would copy every body twice.

use wasmtime::component::{ComponentType, Lower};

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
