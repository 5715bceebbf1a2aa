//! What the host application says of itself.

use serde::{Deserialize, Serialize};

/// What kind of host application this is. It lasts until the host shuts down.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// Whether moving a page to a window, or back, loads it again, so that the person must confirm. True at first.
    pub mode_change_reloads_page: bool,
    /// Whether a session with a tab is offered the tool `inspect_page`, which asks the duty of that name.
    pub inspects_pages: bool,
    /// The agent of a private session that names none.
    pub default_agent: Option<String>,
    /// The model of a private session that names none, and has no chat's to take.
    pub default_model: Option<String>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            mode_change_reloads_page: true,
            inspects_pages: false,
            default_agent: None,
            default_model: None,
        }
    }
}
