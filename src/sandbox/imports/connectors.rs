//! `wakehost:host/connectors`.

use super::Answer;
use super::wit::connectors::{ConnectorTool, Host};
use crate::call::Call;
use crate::duties;

impl Host for Call {
    async fn tools(&mut self, user: String) -> Answer<Vec<ConnectorTool>> {
        let tool = |(reference, duties::ConnectorTool { connector, name, description, input_schema })| {
            ConnectorTool { reference, connector, name, description, input_schema: input_schema.to_string() }
        };
        Ok(self.connector_tools(&user).await?.into_iter().map(tool).collect())
    }

    async fn call(&mut self, reference: String, input: String) -> Answer<String> {
        Ok(self.call_connector(&reference, &input).await?)
    }
}
