//! Union and find.

/// Sets of numbers that can be united.
pub struct Groups(Vec<usize>);

impl Groups {
    /// Each number below `count` on its own.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The member that stands for a number's set.
    pub fn of(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// What stood for `a`'s set then stands for both.
    pub fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[b] = a;
    }
}
