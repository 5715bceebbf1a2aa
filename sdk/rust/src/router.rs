//! Finds the handler of a request.

use percent_encoding::percent_decode_str;

use crate::{Ctx, Error, Request, Response, Result};

type Handler = Box<dyn Fn(&Ctx, Request) -> Result<Response>>;
pub(crate) type Params = Vec<(String, String)>;

/// The paths of each method.
#[derive(Default)]
pub(crate) struct Router(Vec<(String, matchit::Router<Handler>)>);

impl Router {
    #[track_caller]
    pub fn add(&mut self, method: &str, path: &str, handler: Handler) {
        assert!(path.starts_with('/'), "the route {method} {path} must start with a slash");
        let index = self.0.iter().position(|(known, _)| known == method).unwrap_or_else(|| {
            self.0.push((method.into(), matchit::Router::new()));
            self.0.len() - 1
        });
        if let Err(error) = self.0[index].1.insert(path, handler) {
            panic!("cannot add the route {method} {path}: {error}");
        }
    }

    pub fn find(&self, method: &str, path: &str) -> Result<(&Handler, Params)> {
        let of = |method: &str| self.0.iter().find(|(known, _)| known == method)?.1.at(path).ok();
        let Some(found) = of(method).or_else(|| of("*")) else {
            return Err(if self.0.iter().any(|(_, paths)| paths.at(path).is_ok()) {
                Error::status(405, format!("The route {path} does not take {method}."))
            } else {
                Error::status(404, format!("The app has no route {path}."))
            });
        };
        let params = found.params.iter().map(|(name, value)| match percent_decode_str(value).decode_utf8() {
            Ok(value) => Ok((name.into(), value.into())),
            Err(_) => Err(Error::status(400, format!("The path's {name} is not UTF-8."))),
        });
        Ok((found.value, params.collect::<Result<_>>()?))
    }
}
