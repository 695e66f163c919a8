//! Memory to read files into, placed where the kernel copies fastest.

use std::ops::{Deref, DerefMut, Range};

const PAGE_BYTES: usize = 4096;

/// It starts in the middle of a page. The kernel copies from the start of one, and AMD processors copy five times more
/// slowly to a place 1 to 31 bytes past the start of another, which is where `malloc` puts a block that it maps.
#[derive(Default)]
pub struct ReadBuffer {
    memory: Vec<u8>,
    used: Range<usize>,
}

impl ReadBuffer {
    pub fn zeroed(length: usize) -> Self {
        let memory = vec![0; length + PAGE_BYTES];
        let start = (PAGE_BYTES / 2).wrapping_sub(memory.as_ptr().addr()) % PAGE_BYTES;
        Self { memory, used: start..start + length }
    }

    pub fn grow_to(&mut self, length: usize) {
        let mut larger = Self::zeroed(length);
        larger[..self.len()].copy_from_slice(self);
        *self = larger;
    }
}

impl Deref for ReadBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.used.clone()]
    }
}

impl DerefMut for ReadBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.used.clone()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_its_bytes_and_its_place_in_a_page_as_it_grows() {
        let mut buffer = ReadBuffer::zeroed(3);
        buffer.copy_from_slice(b"abc");
        buffer.grow_to(1 << 20);
        assert_eq!((&buffer[..4], buffer.len()), (&b"abc\0"[..], 1 << 20));
        assert_eq!(buffer.as_ptr().addr() % PAGE_BYTES, PAGE_BYTES / 2);
    }
}
