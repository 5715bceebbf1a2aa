//! The app's durable keys and values.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::staged;
use crate::Result;
use crate::imported::store;

const PAGE: u32 = 256;

/// Durable keys, whose values are JSON or bytes. A call reads its own writes.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Store;

impl Store {
    /// The value of a key, if it has one.
    #[track_caller]
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(store::get(key)?.map(|value| parse(key, &value)).transpose()?)
    }

    /// Stores a value as JSON.
    #[track_caller]
    pub fn set(&self, key: &str, value: &(impl Serialize + ?Sized)) -> Result {
        self.set_bytes(key, &serde_json::to_vec(value)?)
    }

    /// The bytes of a key, if it has any.
    #[track_caller]
    pub fn get_bytes(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(store::get(key)?)
    }

    /// Stores bytes as they are.
    #[track_caller]
    pub fn set_bytes(&self, key: &str, value: &[u8]) -> Result {
        staged(store::set(key, value))
    }

    /// Removes a key, if it is there.
    #[track_caller]
    pub fn delete(&self, key: &str) -> Result {
        staged(store::delete(key))
    }

    /// The keys under a prefix, in byte order, with their values. It fetches a page at a time.
    pub fn scan<T: DeserializeOwned>(&self, prefix: &str) -> impl Iterator<Item = Result<(String, T)>> {
        self.scan_bytes(prefix, None).map(|entry| {
            let (key, value) = entry?;
            let value = parse(&key, &value)?;
            Ok((key, value))
        })
    }

    /// Like [`scan`](Self::scan), with the values as bytes, and only the keys that follow `after`.
    pub fn scan_bytes(
        &self,
        prefix: &str,
        after: Option<&str>,
    ) -> impl Iterator<Item = Result<(String, Vec<u8>)>> {
        let mut after = after.map(String::from);
        let mut failed = false;
        let pages = std::iter::from_fn(move || {
            match (!failed).then(|| store::scan(prefix, after.as_deref(), PAGE))? {
                Ok(page) => {
                    after = Some(page.last()?.key.clone());
                    Some(page.into_iter().map(|entry| Ok((entry.key, entry.value))).collect())
                }
                Err(problem) => {
                    failed = true;
                    Some(vec![Err(problem.into())])
                }
            }
        });
        pages.flatten()
    }
}

fn parse<T: DeserializeOwned>(key: &str, value: &[u8]) -> Result<T, String> {
    serde_json::from_slice(value)
        .map_err(|error| format!("the stored {key:?} is no {}: {error}", std::any::type_name::<T>()))
}
