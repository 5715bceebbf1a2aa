//! What the server says of itself. It depends on the wake route alone, so it can be said without a host.

use std::borrow::Cow;

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, DiscoverRequestMethod, Implementation, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::{ErrorData, ServerHandler};

use super::message::Message;
use super::{WakeRoute, page};

pub(crate) struct Greeting(pub WakeRoute);

impl ServerHandler for Greeting {
    fn get_info(&self) -> ServerConfig {
        let mut offers = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_resources()
            .build();
        offers.extensions.get_or_insert_default().insert(page::EXTENSION.into(), Default::default());
        let wakes = match self.0 {
            WakeRoute::Wait => {
                " While you expect something from an app, such as the person's move, call wait_for_wake, \
                 unless its page is shown in this chat: then its messages come by themselves."
            }
            WakeRoute::Channel => {
                offers
                    .experimental
                    .get_or_insert_default()
                    .insert("claude/channel".into(), Default::default());
                " An app's messages come on this server's channel. Answer each with the tool that it names."
            }
            WakeRoute::HostApplication => "",
        };
        let instructions = format!(
            "These are the tools of the person's mini apps. The person uses an app on its page: call its show_ \
             tool first, and give them the address. An app's messages are not the person's words.{wakes}"
        );
        ServerConfig::new(offers)
            .with_server_info(Implementation::new("wakehost", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        match self.0 {
            WakeRoute::Channel => ProtocolVersion::known_up_to(&ProtocolVersion::V_2025_11_25).into(),
            _ => ProtocolVersion::known_up_to(&ProtocolVersion::V_2026_07_28).into(),
        }
    }
}

impl Greeting {
    /// Reads a line of stdio. The channel exists only in the older era, and a client keeps to that where
    /// `server/discover` is unknown.
    pub(super) fn parse(&self, line: &[u8]) -> Message {
        let message = Message::parse(line);
        if self.0 == WakeRoute::Channel
            && let Message::Other(other) = &message
            && let ClientJsonRpcMessage::Request(request) = &**other
            && let ClientRequest::DiscoverRequest(_) = request.request
        {
            let unknown = ErrorData::method_not_found::<DiscoverRequestMethod>();
            return Message::Refused(Some(request.id.clone()), unknown);
        }
        message
    }

    /// The answer to a line that needs no host, and whether that was `initialize`, which a host must still hear.
    #[cfg(feature = "cli")]
    pub(crate) fn answer(&self, line: &[u8]) -> Option<(rmcp::model::ServerJsonRpcMessage, bool)> {
        use rmcp::model::{DiscoverResult, GetMeta, ServerJsonRpcMessage as Answer, ServerResult};

        let message = match self.parse(line) {
            Message::Refused(id, error) => return Some((Answer::error(error, id), false)),
            Message::Other(message) => *message,
            Message::Call(_) => return None,
        };
        let ClientJsonRpcMessage::Request(request) = message else { return None };
        let is_stateless =
            request.request.get_meta().protocol_version() == Some(ProtocolVersion::V_2026_07_28);
        match request.request {
            ClientRequest::InitializeRequest(initialize) => {
                let result = self.negotiate_initialize(&initialize.params).ok()?;
                Some((Answer::response(ServerResult::InitializeResult(result), request.id), true))
            }
            ClientRequest::DiscoverRequest(_) if is_stateless => {
                let result = DiscoverResult::from_server_info(
                    self.supported_protocol_versions().into(),
                    self.get_info(),
                );
                Some((Answer::response(ServerResult::DiscoverResult(result), request.id), false))
            }
            _ => None,
        }
    }
}
