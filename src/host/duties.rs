//! The host application's side of duties, its profile, and its users' sign-ins.

use serde::Deserialize;
use serde_json::json;

use super::{Host, Session};
use crate::contract::error::Result;
use crate::contract::ids;
use crate::contract::limits::within;
use crate::duties::{ChatMessage, DutyKind, Reply, Requests};
use crate::services::to_completion;
use crate::sessions::Profile;

/// Something that has happened in a chat, for the apps that observe it. The host itself tells them of turns.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(tag = "type")]
#[non_exhaustive]
pub enum ChatEvent {
    /// A message is whole. It becomes the notice `chat.message`.
    #[serde(rename = "message")]
    Message(ChatMessage),
    /// More of what the agent is saying. It becomes the notice `chat.text.delta`.
    #[serde(rename = "text.delta")]
    TextDelta {
        /// What has been added.
        text: String,
    },
}

impl Host {
    /// Serves these kinds of duty, for as long as the result lives. Answer each request with [`Self::reply`].
    pub fn serve(&self, kinds: &[DutyKind]) -> Requests {
        self.0.ledger.duties.serve(kinds, self.0.commons.closing.clone())
    }

    /// Answers a request. Only the first reply is accepted: a late or second one gets `no_such_request`.
    pub fn reply(&self, request: &str, reply: Reply) -> Result<()> {
        self.0.ledger.duties.reply(request, reply)
    }

    /// What the host application has said of itself.
    pub fn profile(&self) -> Profile {
        self.0.ledger.state().profile.clone()
    }

    /// Replaces that.
    pub fn set_profile(&self, profile: Profile) {
        self.0.ledger.state().profile = profile;
    }

    /// The account that a user is signed in to.
    pub fn account(&self, user: &str) -> Option<String> {
        self.0.ledger.state().account(user).map(|sign_in| sign_in.account.clone())
    }

    /// Says that a user is signed in to this account. Saying it again, as on a refresh of credentials, changes
    /// nothing. After another account, the user's official apps stop, and their local ones lose their connectors.
    pub async fn sign_in(&self, user: &str, account: &str) -> Result<()> {
        let (host, user, account) =
            (self.clone(), ids::chosen("user id", user)?, ids::chosen("account", account)?);
        to_completion(async move {
            for app in host.change(|tx| Ok(tx.sign_in(&user, &account))).await? {
                // The ledger has it as stopped already, so this only ends its service.
                host.installed(&app)?.maybe_stop(|_| Ok(())).await?;
            }
            Ok(())
        })
        .await
    }

    /// Says that a user has signed out, which revokes the references that apps have to their connectors.
    pub async fn sign_out(&self, user: &str) -> Result<()> {
        self.apply(|tx| tx.sign_out(user)).await
    }
}

impl Session {
    /// Tells the apps that observe this chat what has happened in it. With none, it costs next to nothing.
    pub async fn report(&self, event: ChatEvent) -> Result<()> {
        let (chat, limits) = (self.chat()?, self.host.limits());
        let (kind, text) = match &event {
            ChatEvent::Message(message) => ("message", &message.text),
            ChatEvent::TextDelta { text } => ("text.delta", text),
        };
        within("the text", text.len(), "prompt", limits.prompt)?;
        let data = || match &event {
            ChatEvent::Message(message) => json!(message),
            ChatEvent::TextDelta { text } => json!({ "text": text }),
        };
        self.host.apply(|tx| tx.tell_observers(&chat, kind, data)).await
    }
}
