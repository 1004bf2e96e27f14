//! Predicts register pressure if the unscheduled operations were to run in their original order.
//!
//! Each operation has its net effect on pressure, in a segment tree of sums and greatest prefix
//! sums. Running an operation early is safe if the pressure up to its old place leaves room.

#[derive(Clone, Copy, Default)]
struct Span {
    sum: i32,
    /// The greatest sum of a prefix, which may be empty.
    peak: i32,
}

impl Span {
    fn of(change: i32) -> Self {
        Self { sum: change, peak: change.max(0) }
    }

    fn then(self, next: Self) -> Self {
        Self { sum: self.sum + next.sum, peak: self.peak.max(self.sum + next.peak) }
    }
}

pub struct Forecast {
    /// The root is at 1, and the leaves are the second half.
    tree: Vec<Span>,
}

impl Forecast {
    pub fn new(changes: &[i32]) -> Self {
        let leaves = (changes.len() + 1).next_power_of_two();
        let mut tree = vec![Span::default(); 2 * leaves];
        tree[leaves..].iter_mut().zip(changes).for_each(|(leaf, &change)| *leaf = Span::of(change));
        for node in (1..leaves).rev() {
            tree[node] = tree[2 * node].then(tree[2 * node + 1]);
        }
        Self { tree }
    }

    fn leaf(&self, index: u32) -> usize {
        self.tree.len() / 2 + index as usize
    }

    pub fn add(&mut self, index: u32, change: i32) {
        let mut node = self.leaf(index);
        self.tree[node] = Span::of(self.tree[node].sum + change);
        while node > 1 {
            node /= 2;
            self.tree[node] = self.tree[2 * node].then(self.tree[2 * node + 1]);
        }
    }

    pub fn remove(&mut self, index: u32) {
        match self.tree[self.leaf(index)].sum {
            0 => {}
            change => self.add(index, -change),
        }
    }

    /// How far the pressure will rise above what it is now.
    pub fn rise(&self) -> i32 {
        self.tree[1].peak
    }

    /// How far it will rise before an operation.
    pub fn rise_before(&self, index: u32) -> i32 {
        let (mut node, mut before) = (self.leaf(index), Span::default());
        while node > 1 {
            if node % 2 == 1 {
                before = self.tree[node - 1].then(before);
            }
            node /= 2;
        }
        before.peak
    }
}
