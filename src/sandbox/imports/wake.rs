//! `wakehost:host/wake`.

use super::{Answer, wit::wake};
use crate::call::{Call, Outcome, WakeRequest};

impl wake::Host for Call {
    fn wake(&mut self, request: wake::WakeRequest) -> wake::Outcome {
        let wake::WakeRequest { user_id: user, session_id: session, message, tools, key } = request;
        match Call::wake(self, WakeRequest { user, session, message, tools, key }) {
            Outcome::Delivered { id, joined } => {
                wake::Outcome::Delivered(wake::Delivery { id: id.to_string(), joined })
            }
            Outcome::Missed => wake::Outcome::Missed,
            Outcome::Refused(error) => wake::Outcome::Refused(error.into()),
            Outcome::Failed(error) => wake::Outcome::Failed(error.into()),
        }
    }

    fn withdraw(&mut self, id: String) -> Answer<()> {
        Ok(Call::withdraw(self, &id)?)
    }
}
