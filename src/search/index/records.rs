//! A table that hands out small ids, so that other tables can be plain vectors.

/// Records by id. The ids of removed records are used again.
pub struct RecordTable<T> {
    pub slots: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> RecordTable<T> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn insert(&mut self, record: T) -> u32 {
        let id = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[id as usize] = Some(record);
        id
    }

    pub fn remove(&mut self, id: u32) -> T {
        self.free.push(id);
        self.slots[id as usize].take().expect("an id is removed once")
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.slots).filter_map(|(id, slot)| Some((id, slot.as_ref()?)))
    }
}

impl<T> std::ops::Index<u32> for RecordTable<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        self.slots[id as usize].as_ref().expect("an id in use has a record")
    }
}

impl<T> std::ops::IndexMut<u32> for RecordTable<T> {
    fn index_mut(&mut self, id: u32) -> &mut T {
        self.slots[id as usize].as_mut().expect("an id in use has a record")
    }
}
