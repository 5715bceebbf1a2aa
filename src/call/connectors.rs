//! A call's use of the services that its users' accounts have connected (I1 to I3).

use std::sync::Arc;

use futures_util::FutureExt;

use super::Call;
use crate::contract::error::{Code, Error, Result};
use crate::contract::json;
use crate::contract::limits::within;
use crate::duties::{Ask, ConnectorTool, Duty, Reply};
use crate::sessions::SignIn;

impl Call {
    /// A user's tools, each with its reference: the user, the tool, and the seal of the present sign-in.
    pub async fn connector_tools(&mut self, user: &str) -> Result<Vec<(String, ConnectorTool)>> {
        let sign_in = self.access(user)?;
        let duty = Duty::ListConnectorTools { account: sign_in.account.clone() };
        let Reply::ConnectorTools { tools } = self.ask_as(&sign_in, user, duty).await? else {
            unreachable!("no other reply answers it");
        };
        let referenced = |tool: ConnectorTool| {
            let seal = sign_in.seal(&self.home.app, &tool.connector, &tool.name);
            (serde_json::json!([user, tool.connector, tool.name, seal.to_hex().as_str()]).to_string(), tool)
        };
        Ok(tools.into_iter().map(referenced).collect())
    }

    pub async fn call_connector(&mut self, reference: &str, input: &str) -> Result<String> {
        self.check_connectors()?;
        let revoked = || {
            Error::new(Code::Revoked, "this reference is not of the present sign-in: list the tools again")
        };
        let (user, connector, name, seal): (String, String, String, String) =
            serde_json::from_str(reference).map_err(|_| revoked())?;
        let sign_in = self.access(&user)?;
        if blake3::Hash::from_hex(seal).ok() != Some(sign_in.seal(&self.home.app, &connector, &name)) {
            return Err(revoked());
        }
        let input = json::parse("the connector's input", input, Code::InvalidArguments, self.home.limits())?;
        let duty = Duty::CallConnector { account: sign_in.account.clone(), connector, name, input };
        let Reply::ConnectorResult { output } = self.ask_as(&sign_in, &user, duty).await? else {
            unreachable!("no other reply answers it");
        };
        let output = output.to_string();
        within("the connector's result", output.len(), "body", self.home.limits().body).map(|()| output)
    }

    /// Asks once the app's earlier commits are durable (D2), and only hears the answer if `sign_in` still stands.
    async fn ask_as(&self, sign_in: &Arc<SignIn>, user: &str, duty: Duty) -> Result<Reply> {
        let signed_out = || Error::new(Code::Revoked, "the user has signed out meanwhile");
        let stands = || Arc::ptr_eq(&self.access(user)?, sign_in).then_some(()).ok_or_else(signed_out);
        self.earlier_commits()?.pass().await?;
        stands()?;
        let asking = self.home.ledger.duties.post(Ask::new(&self.home.app, &user.into(), duty))?;
        let reply = asking.reply(sign_in.ended.cancelled().map(|()| signed_out())).await;
        stands().and(reply)
    }

    fn access(&self, user: &str) -> Result<Arc<SignIn>> {
        self.check_connectors()?;
        self.home.ledger.state().connector_access(&self.home.app, user)
    }

    fn check_connectors(&self) -> Result<()> {
        self.rights.grants.connectors.then_some(()).ok_or_else(|| Error::not_granted("connectors"))
    }
}
