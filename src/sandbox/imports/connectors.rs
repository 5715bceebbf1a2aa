//! `wakehost:host/connectors`. The host does not serve it yet, so each function says why not.

use super::Answer;
use super::wit::connectors::{ConnectorTool, Host};
use crate::call::Call;

fn refuse<T>(call: &Call) -> Answer<T> {
    Err(call.ungranted("connectors", call.rights.grants.connectors).into())
}

impl Host for Call {
    fn tools(&mut self, _: String) -> Answer<Vec<ConnectorTool>> {
        refuse(self)
    }

    fn call(&mut self, _: String, _: String) -> Answer<String> {
        refuse(self)
    }
}
