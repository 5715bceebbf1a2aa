//! `wakehost:host/settings`.

use super::wit::settings::Host;
use crate::call::Call;

impl Host for Call {
    fn get(&mut self, name: String) -> Option<String> {
        self.setting(&name)
    }
}
