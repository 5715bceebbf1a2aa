//! How many services run at once (S2).

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;

#[derive(Default)]
pub(crate) struct Slots(Arc<Mutex<BTreeSet<Id>>>);

/// The right to run. Dropping it frees the slot.
pub(super) struct Slot {
    holders: Arc<Mutex<BTreeSet<Id>>>,
    app: Id,
}

impl Slots {
    pub(super) fn take(&self, app: &Id, limit: usize) -> Result<Slot> {
        let mut holders = self.0.lock();
        if holders.len() >= limit {
            let names = holders.iter().map(|app| &**app).collect::<Vec<_>>().join(", ");
            let detail =
                format!("{app} cannot start: the limit `slots` is {limit}, held by {names}. Close one first");
            return Err(Error::new(Code::ServiceLimit, detail).about(holders.iter()));
        }
        holders.insert(app.clone());
        Ok(Slot { holders: self.0.clone(), app: app.clone() })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.holders.lock().remove(&self.app);
    }
}
