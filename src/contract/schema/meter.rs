//! Bounds one validation. The validator reads the value through a meter, and once that has run out the
//! value reads as `null`, so that nothing is left to descend into.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Instant;
use std::{fmt, ptr};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson, cmp, unique};
use serde_json::{Map, Number, Value};

use super::survey::Bounds;
use crate::contract::error::grouped;

/// Reads between looks at the clock. Ordinary arguments take fewer, so a stalled machine cannot fail them.
const READS: usize = 1024;
/// Errors that are gathered to explain one fault.
const ERRORS: usize = 2_000;

/// Why a validation was given up.
#[derive(Clone, Copy)]
pub(super) enum Overrun {
    Work,
    Depth(usize),
    Text(usize),
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Work => f.write_str("checking against the schema takes too long: send less at once"),
            Self::Depth(limit) => write!(f, "values nest more than {limit} levels deep"),
            Self::Text(limit) => {
                write!(f, "a text is too long for the schema's patterns, which take {} bytes", grouped(limit))
            }
        }
    }
}

pub(super) struct Meter {
    bounds: Bounds,
    reads: Cell<usize>,
    errors: Cell<usize>,
    since: Cell<Option<Instant>>,
    overrun: Cell<Option<Overrun>>,
}

impl Meter {
    pub(super) fn new(bounds: Bounds) -> Self {
        Self { bounds, reads: 0.into(), errors: 0.into(), since: None.into(), overrun: None.into() }
    }

    pub(super) fn watch<'a>(&'a self, value: &'a Value) -> Watched<'a, Value> {
        Watched { inner: value, depth: 0, meter: Some(self) }
    }

    pub(super) fn overrun(&self) -> Option<Overrun> {
        self.overrun.get()
    }

    fn stop(&self, overrun: Overrun) {
        self.overrun.set(self.overrun().or(Some(overrun)));
    }

    /// Counts reads, and says whether validation may go on.
    #[inline]
    fn charge(&self, reads: usize) -> bool {
        self.reads.set(self.reads.get() + reads);
        if self.reads.get() >= READS {
            self.look_at_clock();
        }
        self.overrun().is_none()
    }

    #[cold]
    fn look_at_clock(&self) {
        self.reads.set(0);
        match self.since.get() {
            None => self.since.set(Some(Instant::now())),
            Some(since) if since.elapsed() > self.bounds.time => self.stop(Overrun::Work),
            Some(_) => {}
        }
    }

    /// Counts a text that a pattern may be run on, by the share that it has of the longest.
    fn charge_text(&self, text: &str) -> bool {
        if text.len() > self.bounds.text {
            self.stop(Overrun::Text(self.bounds.text));
        }
        self.charge(1 + text.len() / 64 + text.len().saturating_mul(16 * READS) / self.bounds.text.max(1))
    }
}

/// `serde_json`'s representation, read through a [`Meter`].
pub(super) struct Metered;

/// A part of the value. Only a text that the validator makes up itself has no meter.
pub(super) struct Watched<'a, T: ?Sized> {
    inner: &'a T,
    depth: usize,
    meter: Option<&'a Meter>,
}

impl<T: ?Sized> Copy for Watched<'_, T> {}

impl<T: ?Sized> Clone for Watched<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: ?Sized> Watched<'a, T> {
    fn charge(&self, reads: usize) -> bool {
        self.meter.is_none_or(|meter| meter.charge(reads))
    }

    fn with<U: ?Sized>(&self, inner: &'a U) -> Watched<'a, U> {
        Watched { inner, depth: self.depth, meter: self.meter }
    }

    fn child(&self, inner: &'a Value) -> Option<Watched<'a, Value>> {
        let meter = self.meter?;
        if self.depth >= meter.bounds.depth {
            meter.stop(Overrun::Depth(meter.bounds.depth));
        }
        meter.charge(1).then_some(Watched { inner, depth: self.depth + 1, meter: self.meter })
    }
}

impl<'a> Watched<'a, Value> {
    fn read(&self) -> &'a Value {
        if self.charge(1) { self.inner } else { &Value::Null }
    }
}

impl Json for Metered {
    type Node<'a> = Watched<'a, Value>;
    type PreparedKey = String;
    type StringBuffer = ();
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>((): &mut (), string: &str, f: impl FnOnce(Self::Node<'_>) -> T) -> T {
        f(Watched { inner: &string.into(), depth: 0, meter: None })
    }
}

impl<'a> Node<'a, Metered> for Watched<'a, Value> {
    type Object = Watched<'a, Map<String, Value>>;
    type Array = Watched<'a, [Value]>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Self::Object> {
        self.read().as_object().map(|members| self.with(members))
    }

    fn as_array(&self) -> Option<Self::Array> {
        self.read().as_array().map(|items| self.with(items.as_slice()))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        let text = self.read().as_str()?;
        self.meter.is_none_or(|meter| meter.charge_text(text)).then_some(text.into())
    }

    fn string_length(&self) -> Option<u64> {
        let text = self.read().as_str()?;
        self.charge(text.len() / 64).then(|| text.chars().count() as u64)
    }

    fn as_number(&self) -> Option<&'a Number> {
        self.read().as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.read().as_bool()
    }

    fn is_null(&self) -> bool {
        self.read().is_null()
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.read())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        cmp::equal(self.read(), expected)
    }

    /// Only errors ask for this. They get no value, so they can neither leak one nor copy a large one.
    fn to_value(&self) -> Cow<'a, Value> {
        if let Some(meter) = self.meter
            && meter.errors.replace(meter.errors.get() + 1) > ERRORS
        {
            meter.stop(Overrun::Work);
        }
        Cow::Borrowed(&Value::Null)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        self.meter.map(|_| NodeIdentity::new(ptr::from_ref(self.inner).addr()))
    }
}

impl<'a> Object<'a, Metered> for Watched<'a, Map<String, Value>> {
    type Node = Watched<'a, Value>;
    type MemberName = &'a str;
    type MembersIter = Children<'a, serde_json::map::Iter<'a>>;

    fn len(&self) -> usize {
        self.inner.len()
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        self.child(self.inner.get(key)?)
    }

    fn members(&self) -> Self::MembersIter {
        Children(self.with(&()), self.inner.iter())
    }

    fn try_for_each_name_node<B>(
        &self,
        (): &mut (),
        mut f: impl FnMut(Watched<'_, Value>) -> std::ops::ControlFlow<B>,
    ) -> std::ops::ControlFlow<B> {
        self.members()
            .try_for_each(|(name, _)| f(Watched { inner: &name.into(), depth: 0, meter: self.meter }))
    }
}

impl<'a> Array<'a, Metered> for Watched<'a, [Value]> {
    type Node = Watched<'a, Value>;
    type ElementsIter = Children<'a, std::slice::Iter<'a, Value>>;

    fn len(&self) -> usize {
        self.inner.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        Children(self.with(&()), self.inner.iter())
    }

    fn is_unique(&self) -> bool {
        // One item can hold all of the value, so its count says little of the cost.
        self.charge(READS / 8 + self.inner.len()) && unique::is_unique(self.inner)
    }
}

/// The members or items of a value, which end when the meter runs out.
pub(super) struct Children<'a, I>(Watched<'a, ()>, I);

impl<'a> Iterator for Children<'a, serde_json::map::Iter<'a>> {
    type Item = (&'a str, Watched<'a, Value>);

    fn next(&mut self) -> Option<Self::Item> {
        let (name, value) = self.1.next()?;
        self.0.meter?.charge_text(name);
        Some((name, self.0.child(value)?))
    }
}

impl<'a> Iterator for Children<'a, std::slice::Iter<'a, Value>> {
    type Item = Watched<'a, Value>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.child(self.1.next()?)
    }
}
