//! `wakehost:host/store`.

use super::Answer;
use super::wit::store::{Entry, Host};
use crate::call::Call;

impl Host for Call {
    fn get(&mut self, key: String) -> Answer<Option<Vec<u8>>> {
        Ok(Call::get(self, key)?.map(Vec::from))
    }

    fn set(&mut self, key: String, value: Vec<u8>) -> Answer<()> {
        Ok(self.write(&key, Some(value.into()))?)
    }

    fn delete(&mut self, key: String) -> Answer<()> {
        Ok(self.write(&key, None)?)
    }

    fn scan(&mut self, prefix: String, after: Option<String>, limit: u32) -> Answer<Vec<Entry>> {
        let entries = Call::scan(self, prefix, after, limit)?.into_iter();
        Ok(entries.map(|(key, value)| Entry { key: key.to_string(), value: value.into() }).collect())
    }
}
