//! A registry and its place in a tree.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::pattern::{self, Segment, check_key, check_tag};
use super::{Value, assign};
use crate::data::Terms;
use crate::error::{Result, quoted};
use crate::{ensure, memory};

/// The most registries from a root down to a leaf. It bounds every recursion over a tree.
pub const MAX_LEVELS: usize = 256;

#[derive(Default)]
pub(super) struct Node {
    tags: Vec<String>,
    pub table: NameTable,
    pub parent: Weak<RefCell<Node>>,
    /// Sealed: the keys are fixed, tensors and elements are written in place, and the rest is
    /// read-only.
    pub is_sealed: bool,
}

/// A handle: a clone refers to the same registry. It stays on one thread, and so needs no lock.
#[derive(Clone, Default)]
pub struct Registry(pub(super) Rc<RefCell<Node>>);

/// A key in a registry. The key need not exist yet.
pub struct Place {
    pub owner: Registry,
    /// The path from where the search began. The key is its last level.
    pub path: String,
}

impl Place {
    pub fn key(&self) -> &str {
        self.path.rsplit_once('.').map_or(&self.path, |(_, key)| key)
    }

    /// See [`Value::share`].
    pub fn value(&self) -> Result<Option<Value>> {
        self.owner.0.borrow().table.get(self.key()).map(|entry| entry.value.share()).transpose()
    }

    pub(super) fn replace(&self, entry: Option<NamedValue>) {
        if let Some(NamedValue { value: Value::Registry(child), .. }) = &entry {
            child.0.borrow_mut().parent = Rc::downgrade(&self.owner.0);
        }
        let old = self.owner.0.borrow_mut().table.replace(self.key(), entry);
        if let Some(NamedValue { value: Value::Registry(child), .. }) = old {
            child.0.borrow_mut().parent = Weak::new();
        }
    }

    /// Removes all the keys, or none.
    pub fn remove_all(places: &[Self]) -> Result<()> {
        for Self { owner, path } in places {
            let is_sealed = owner.0.borrow().is_sealed;
            ensure!(!is_sealed, Unsupported, "{} is part of a model, and stays", quoted(path));
        }
        for place in places {
            place.replace(None);
            place.owner.0.borrow_mut().table.tidy();
        }
        Ok(())
    }
}

impl Registry {
    pub fn add_tag(&self, tag: &str) -> Result<()> {
        check_tag(tag)?;
        if self.has_tag(tag) {
            Ok(())
        } else {
            memory::push(&mut self.0.borrow_mut().tags, tag.into())
        }
    }

    fn has_tag(&self, tag: &str) -> bool {
        self.0.borrow().tags.iter().any(|own| own == tag)
    }

    pub fn tags(&self) -> Vec<String> {
        self.0.borrow().tags.clone()
    }

    /// An empty registry with the same tags.
    pub(super) fn emptied(&self) -> Self {
        let empty = Self::default();
        empty.0.borrow_mut().tags = self.tags();
        empty
    }

    /// Unique among live registries.
    pub fn id(&self) -> usize {
        Rc::as_ptr(&self.0) as usize
    }

    pub fn count(&self) -> usize {
        self.0.borrow().table.count()
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.borrow().parent.upgrade().map(Self)
    }

    /// The height of the subtree, counting this level.
    pub(super) fn height(&self) -> usize {
        let mut below = 0;
        for (_, entry) in self.0.borrow().table.iter() {
            if let Value::Registry(child) = &entry.value {
                below = below.max(child.height());
            }
        }
        below + 1
    }

    pub fn place(&self, key: &str) -> Result<Place> {
        check_key(key)?;
        Ok(Place { owner: self.clone(), path: key.into() })
    }

    pub fn set(&self, key: &str, value: Value) -> Result<()> {
        assign(&[self.place(key)?], vec![value], false)
    }

    /// Sets a key with no type check, and seals the registry. For the code that owns the values.
    pub fn bind(&self, key: &str, value: Value) -> Result<()> {
        self.0.borrow_mut().is_sealed = true;
        self.0.borrow_mut().table.make_room(key)?;
        self.place(key)?.replace(Some(NamedValue { value, is_tied: true }));
        Ok(())
    }

    /// The matches, depth first in insertion order. With `add`, a last level that is a plain name
    /// also matches where the key does not exist yet.
    pub fn find(&self, pattern: &str, add: bool) -> Result<Vec<Place>> {
        let mut found = Vec::new();
        self.search(&pattern::parse(pattern)?, add, &mut String::new(), &mut found)?;
        Ok(found)
    }

    fn search(
        &self,
        segments: &[Segment],
        add: bool,
        path: &mut String,
        found: &mut Vec<Place>,
    ) -> Result<()> {
        let node = self.0.borrow();
        let segment = &segments[0];
        let deeper = &segments[1..];
        let visit: &mut dyn FnMut(&str, Option<&NamedValue>) -> Result<()> = &mut |key, entry| {
            let child = match entry {
                Some(NamedValue { value: Value::Registry(child), .. }) => Some(child),
                _ => None,
            };
            if !segment.tags.iter().all(|tag| child.is_some_and(|child| child.has_tag(tag))) {
                return Ok(());
            }
            let start = path.len();
            memory::extend_text(path, key)?;
            if deeper.is_empty() && (add || entry.is_some()) {
                let mut place = Place { owner: self.clone(), path: String::new() };
                memory::extend_text(&mut place.path, path)?;
                memory::push(found, place)?;
            } else if let Some(child) = child {
                memory::extend_text(path, ".")?;
                child.search(deeper, add, path, found)?;
            }
            path.truncate(start);
            Ok(())
        };
        if let Some(key) = segment.literal() {
            return visit(key, node.table.get(key));
        }
        for (key, entry) in node.table.iter().filter(|(key, _)| segment.matches(key)) {
            visit(key, Some(entry))?;
        }
        Ok(())
    }

    /// An independent, unsealed copy with no parent.
    pub fn deep_copy(&self) -> Result<Self> {
        let copy = self.emptied();
        for (key, NamedValue { value, is_tied }) in self.0.borrow().table.iter() {
            assign(&[copy.place(key)?], vec![value.deep_copy()?], *is_tied)?;
        }
        Ok(copy)
    }

    /// The same tags, keys and values, in any order.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        let ours = self.0.borrow();
        let theirs = other.0.borrow();
        let mut same = ours.table.count() == theirs.table.count()
            && ours.tags.len() == theirs.tags.len()
            && ours.tags.iter().all(|tag| other.has_tag(tag));
        for (key, entry) in ours.table.iter() {
            same = match theirs.table.get(key) {
                Some(other) if same => entry.value.equals(&other.value)?,
                _ => return Ok(false),
            };
        }
        Ok(same)
    }
}

pub struct NamedValue {
    pub value: Value,
    /// Whether later values must have this one's type.
    pub is_tied: bool,
}

#[derive(Default)]
pub struct NameTable {
    keys: Terms,
    /// For each key, its latest slot.
    latest: Vec<u32>,
    /// A key's index and its entry, which is `None` if removed or not yet filled.
    slots: Vec<(u32, Option<NamedValue>)>,
    count: usize,
}

impl NameTable {
    pub fn count(&self) -> usize {
        self.count
    }

    fn slot_of(&self, key: &str) -> Option<usize> {
        Some(self.latest[self.keys.find(key)?] as usize)
    }

    pub fn get(&self, key: &str) -> Option<&NamedValue> {
        self.slots[self.slot_of(key)?].1.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &NamedValue)> {
        let slots = self.slots.iter();
        slots.filter_map(|(key, entry)| Some((self.keys.get(*key as usize), entry.as_ref()?)))
    }

    /// Does the allocations for adding a key, with no visible change.
    pub fn make_room(&mut self, key: &str) -> Result<()> {
        if self.get(key).is_some() {
            return Ok(());
        }
        memory::reserve(&mut self.latest, 1)?;
        memory::reserve(&mut self.slots, 1)?;
        let id = self.keys.add(key)?;
        let slot = self.slots.len() as u32;
        match self.latest.get_mut(id) {
            Some(latest) => *latest = slot,
            None => self.latest.push(slot),
        }
        self.slots.push((id as u32, None));
        Ok(())
    }

    /// Replaces a key's entry and returns the old one. A new key needs [`Self::make_room`] first.
    pub fn replace(&mut self, key: &str, entry: Option<NamedValue>) -> Option<NamedValue> {
        let slot = self.slot_of(key)?;
        self.count += usize::from(entry.is_some());
        let old = std::mem::replace(&mut self.slots[slot].1, entry);
        self.count -= usize::from(old.is_some());
        old
    }

    /// Compacts the table once removed keys are the majority. Does nothing if memory is short.
    pub fn tidy(&mut self) {
        let mut tidy = Self { count: self.count, ..Self::default() };
        if self.slots.len() <= 2 * self.count
            || self.iter().any(|(key, _)| tidy.make_room(key).is_err())
        {
            return;
        }
        let entries = self.slots.iter_mut().filter_map(|(_, entry)| entry.take());
        tidy.slots.iter_mut().zip(entries).for_each(|(slot, entry)| slot.1 = Some(entry));
        *self = tidy;
    }
}
