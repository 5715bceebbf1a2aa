//! Finds the handler of a request.

use http::Method;
use percent_encoding::percent_decode_str;

use crate::{Ctx, Error, Request, Response, Result};

type Handler = Box<dyn Fn(&Ctx, Request) -> Result<Response>>;

pub(crate) struct Route {
    /// Its method and path, for the log.
    pub name: String,
    pub handler: Handler,
}

/// The paths of each method, and with none, those of any.
#[derive(Default)]
pub(crate) struct Router(Vec<(Option<Method>, matchit::Router<Route>)>);

impl Router {
    #[track_caller]
    pub fn add(&mut self, method: &str, path: &str, handler: Handler) {
        let name = format!("{method} {path}");
        assert!(path.starts_with('/'), "the route {name} must start with a slash");
        let Ok(method) = (method != "*").then(|| method.parse()).transpose() else {
            panic!("the route {name} has a malformed method");
        };
        let index = self.0.iter().position(|(known, _)| *known == method).unwrap_or_else(|| {
            self.0.push((method, matchit::Router::new()));
            self.0.len() - 1
        });
        if let Err(error) = self.0[index].1.insert(path, Route { name: name.clone(), handler }) {
            panic!("cannot add the route {name}: {error}");
        }
    }

    /// Also gives the request its route's parameters.
    pub fn find(&self, request: &mut Request) -> Result<&Route> {
        let Request { method, path, params, .. } = request;
        let of = |method| self.0.iter().find(|(known, _)| known.as_ref() == method)?.1.at(path).ok();
        let Some(found) = of(Some(&*method)).or_else(|| of(None)) else {
            return Err(if self.0.iter().any(|(_, paths)| paths.at(path).is_ok()) {
                Error::status(405, format!("The route {path} does not take {method}."))
            } else {
                Error::status(404, format!("The app has no route {path}."))
            });
        };
        *params = Vec::with_capacity(found.params.len());
        for (name, value) in found.params.iter() {
            let value = percent_decode_str(value).decode_utf8();
            let value = value.map_err(|_| Error::status(400, format!("The path's {name} is not UTF-8.")))?;
            params.push((name.into(), value.into()));
        }
        Ok(found.value)
    }
}
