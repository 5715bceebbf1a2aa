//! The WIT's `packed`, through which a page's requests reach an [`App`](crate::App)'s routes.

use std::cell::RefCell;

pub(crate) use crate::bindings::exports::wakehost::host::packed::MediaType;
use crate::bindings::exports::wakehost::host::packed::{self, Guest, Lengths};
use crate::error::Kind;
use crate::host::STAGED;
use crate::{Backend, Ctx, Define, Error, Request, Response};

thread_local! {
    /// The latest request's caller, whose strings the next one writes over.
    static CALLER: RefCell<Ctx> = RefCell::default();
}

impl<D: Define> Guest for Backend<D> {
    fn route(mut text: String, lengths: Lengths, body: Option<Vec<u8>>) -> Result<packed::Response, String> {
        STAGED.set(false);
        let mut rest = &text[lengths.path as usize..];
        let mut next = |length: u32| {
            let (part, after) = rest.split_at(length as usize);
            rest = after;
            part
        };
        let (query, method) = (next(lengths.query).into(), next(lengths.method));
        let method = method.parse().expect("the host has read the method");
        CALLER.with_borrow_mut(|ctx| {
            ctx.replace(next(lengths.user_id), next(lengths.session_id), next(lengths.scope))
        });
        let (headers, body) = (rest.into(), body.unwrap_or_default());
        text.truncate(lengths.path as usize);
        let mut request = Request { method, path: text, query, headers, body, params: Vec::new() };
        let Response { status, media_type, headers, body } = Self::with_app(|app| {
            let mut name = "";
            let answer = app.router.find(&mut request).and_then(|route| {
                name = &route.name;
                CALLER.with_borrow(|ctx| (route.handler)(ctx, request))
            });
            match answer {
                Ok(response) => Ok(response),
                // Any response commits, so a refusal that follows a write has to fail the call instead.
                Err(Error(Kind::Refusal { status, message })) if !STAGED.get() => {
                    Ok(Response::refusal(status, &message))
                }
                Err(error) => Err(error.report(format_args!("{name}"))),
            }
        })?;
        Ok(packed::Response { status, media_type, headers, body })
    }
}
