//! An endpoint's methods, for rmcp to dispatch to in both eras of the protocol.

use std::borrow::Cow;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientCapabilities, CustomRequest, CustomResult,
    ErrorCode, InitializeRequestParams, InitializeResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ServerConfig,
    SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::greeting::Greeting;
use super::tools::{self, WAIT_FOR_WAKE};
use super::wakes::{DEFAULT_WAIT, LONGEST_WAIT};
use super::{Endpoint, WakeRoute, page};
use crate::contract::error::quoted;

type Context = RequestContext<RoleServer>;

pub(super) struct Handler(pub Endpoint);

impl Handler {
    fn route(&self) -> WakeRoute {
        self.0.0.route
    }

    /// Remembered, since over HTTP an older client says it only in its handshake.
    fn note(&self, client: &ClientCapabilities) {
        let declared = client.extensions.as_ref().is_some_and(|all| all.contains_key(page::EXTENSION));
        self.0.0.shows_pages.store(declared, Ordering::Relaxed);
    }

    async fn wait_for_wake(&self, arguments: &Value, context: Context) -> CallToolResult {
        let patience = match &arguments["seconds"] {
            Value::Null => Some(DEFAULT_WAIT),
            seconds => seconds.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        };
        let Some(patience) = patience.filter(|patience| *patience <= LONGEST_WAIT) else {
            return tools::refuses(format!(
                "\"seconds\" must be a number from 0 to {}.",
                LONGEST_WAIT.as_secs()
            ));
        };
        match self.0.0.wakes.wait(context.id, patience, &context.ct).await {
            Some(turn) => tools::says(tools::prompt(&turn)),
            None => tools::says("No wake came. Call wait_for_wake again to go on waiting."),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        Greeting(self.route()).get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Greeting(self.route()).supported_protocol_versions()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        self.note(&request.capabilities);
        let result = self.negotiate_initialize(&request)?;
        let mut client = request;
        client.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(client);
        Ok(result)
    }

    /// rmcp also brings here a method that it knows, where it cannot read the parameters.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Result<CustomResult, ErrorData> {
        let is_ours = match request.method.as_str() {
            "initialize" => context.meta.protocol_version().is_none(),
            method => {
                ["tools/list", "tools/call", "resources/list", "resources/read", "subscriptions/listen"]
                    .contains(&method)
            }
        };
        let method = quoted(&request.method);
        Err(match is_ours {
            true => {
                ErrorData::invalid_params(format!("the parameters of {method} are missing or wrong"), None)
            }
            false => {
                ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("no method is called {method}"), None)
            }
        })
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        context.meta.client_capabilities().inspect(|client| self.note(client));
        Ok(ListToolsResult::with_all_items(self.0.list().await?))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        self.0.opened().await?;
        let (name, arguments) = (&*request.name, Value::Object(request.arguments.unwrap_or_default()));
        let result = match name {
            _ if name.contains("__") => self.0.call(name, &arguments).await?,
            WAIT_FOR_WAKE if self.route() == WakeRoute::Wait => self.wait_for_wake(&arguments, context).await,
            page::TUNNEL => page::tunnel(&self.0, arguments, &context.ct).await?,
            _ if let Some(app) = name.strip_prefix(page::SHOW) => page::show(&self.0, app),
            _ => return Err(ErrorData::invalid_params(format!("no tool is called {}", quoted(name)), None)),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        self.0.opened().await?;
        Ok(ListResourcesResult::with_all_items(page::resources(&self.0)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.0.opened().await?;
        page::read(&self.0, &request.uri).map(Into::into)
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to what `get_info` offers.
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut list = self.0.watch_list();
        let tell = async {
            while list.changed().await.is_some() {
                // It fails where the client did not ask for this, or has gone.
                subscription.sink().notify_tool_list_changed().await.ok();
            }
        };
        subscription.request_context().ct.run_until_cancelled(tell).await;
        Ok(())
    }
}
