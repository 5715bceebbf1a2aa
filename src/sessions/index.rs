//! Values in ordered groups, such as the wakes of each session.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::contract::ids::Id;

pub(super) struct Index<K, V>(HashMap<Id, BTreeMap<K, V>>);

impl<K, V> Default for Index<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Ord, V> Index<K, V> {
    pub fn insert(&mut self, group: &Id, key: K, value: V) -> Option<V> {
        self.0.entry(group.clone()).or_default().insert(key, value)
    }

    pub fn remove(&mut self, group: &str, key: &K) {
        if let Some(values) = self.0.get_mut(group) {
            values.remove(key);
            if values.is_empty() {
                self.0.remove(group);
            }
        }
    }

    pub fn get<Q: Ord + ?Sized>(&self, group: &str, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.0.get(group)?.get(key)
    }

    /// A group's values, in the order of their keys.
    pub fn group<'a>(&'a self, group: &str) -> impl DoubleEndedIterator<Item = &'a V> + use<'a, K, V> {
        self.0.get(group).into_iter().flat_map(BTreeMap::values)
    }

    /// A copy of them, for a caller that goes on to change the index.
    pub fn list(&self, group: &str) -> Vec<V>
    where
        V: Clone,
    {
        self.group(group).cloned().collect()
    }

    pub fn groups(&self) -> impl Iterator<Item = &Id> {
        self.0.keys()
    }

    pub fn count(&self, group: &str) -> usize {
        self.0.get(group).map_or(0, BTreeMap::len)
    }
}

impl<V> Index<(Id, Id), V> {
    /// The values of a group whose keys begin with `first`.
    pub fn under<'a>(&'a self, group: &str, first: &'a Id) -> impl Iterator<Item = &'a V> + use<'a, V> {
        let from =
            self.0.get(group).into_iter().flat_map(|values| values.range((first.clone(), Id::default())..));
        from.take_while(move |((key, _), _)| key == first).map(|(_, value)| value)
    }
}
