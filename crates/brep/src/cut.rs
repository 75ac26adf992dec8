//! The minimum cut through the cells, by Goldberg and Tarjan's push and relabel. Whole numbers make it repeatable.

use std::collections::VecDeque;

use crate::NONE;
use crate::delaunay::Cell;

/// Which cells are inside. Each pays its `outside` evidence if it is, or the negative of that if it is not, and each
/// facet between the two sides pays its `cost`.
pub(crate) fn inside(cells: &[Cell], outside: Vec<i64>, costs: Vec<[i64; 4]>) -> Vec<bool> {
    let mut flow = Flow { cells, excess: outside, room: costs, heights: Vec::new() };
    loop {
        flow.measure_heights();
        let is_active = |&cell: &usize| flow.excess[cell] > 0 && flow.heights[cell] != NONE;
        let mut queue: VecDeque<usize> = (0..cells.len()).filter(is_active).collect();
        if queue.is_empty() {
            return flow.heights.into_iter().map(|height| height != NONE).collect();
        }
        // Heights drift from the true distances, so they are measured again before long.
        for _ in 0..cells.len() {
            let Some(cell) = queue.pop_front() else { break };
            flow.discharge(cell, &mut queue);
        }
    }
}

struct Flow<'a> {
    cells: &'a [Cell],
    excess: Vec<i64>,
    /// What can still leave each cell through each facet.
    room: Vec<[i64; 4]>,
    /// At most the steps to a cell that lacks flow, or `NONE` if there is no way.
    heights: Vec<u32>,
}

impl Flow<'_> {
    fn neighbours(&self, cell: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let all = self.cells[cell].neighbours.into_iter().enumerate();
        all.filter(|own| own.1 != NONE).map(|(facet, other)| (facet, other as usize))
    }

    fn facet_to(&self, from: usize, to: usize) -> usize {
        self.cells[from].neighbours.iter().position(|&other| other as usize == to).expect("neighbours are mutual")
    }

    fn measure_heights(&mut self) {
        self.heights = self.excess.iter().map(|&excess| if excess < 0 { 0 } else { NONE }).collect();
        let mut queue: VecDeque<usize> = (0..self.cells.len()).filter(|&cell| self.excess[cell] < 0).collect();
        while let Some(cell) = queue.pop_front() {
            for (_, other) in self.neighbours(cell) {
                if self.heights[other] == NONE && self.room[other][self.facet_to(other, cell)] > 0 {
                    self.heights[other] = self.heights[cell] + 1;
                    queue.push_back(other);
                }
            }
        }
    }

    fn discharge(&mut self, cell: usize, queue: &mut VecDeque<usize>) {
        while self.excess[cell] > 0 {
            let open = self.neighbours(cell).filter(|&(facet, _)| self.room[cell][facet] > 0);
            let lowest = open.min_by_key(|&(_, other)| self.heights[other]);
            let Some((facet, other)) = lowest.filter(|&(_, other)| self.heights[other] != NONE) else {
                self.heights[cell] = NONE;
                return;
            };
            let (amount, back) = (self.excess[cell].min(self.room[cell][facet]), self.facet_to(other, cell));
            queue.extend((self.excess[other] <= 0 && self.excess[other] + amount > 0).then_some(other));
            self.heights[cell] = self.heights[other] + 1;
            self.excess[cell] -= amount;
            self.excess[other] += amount;
            self.room[cell][facet] -= amount;
            self.room[other][back] += amount;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Vector;
    use crate::delaunay::Delaunay;

    #[test]
    fn no_other_cut_costs_less() {
        let mut random = sfd_cloud::seeded(0, "cut");
        for round in 0..40 {
            let cells = Delaunay::new(&[(); 3].map(|()| Vector::from(random.random::<[f64; 3]>()))).cells;
            let outside: Vec<i64> = cells.iter().map(|_| random.random_range(-20..20)).collect();
            let cost = |a: usize, b: u32| ((a + 1) * (b as usize + 1) + round) as i64 % 9;
            let costs: Vec<_> = (0..cells.len()).map(|cell| cells[cell].neighbours.map(|b| cost(cell, b))).collect();
            let total = |is_inside: &dyn Fn(usize) -> bool| -> i64 {
                let own = |cell: usize| {
                    let across = cells[cell].neighbours.into_iter().filter(|&b| b != NONE && !is_inside(b as usize));
                    outside[cell] + across.map(|b| cost(cell, b)).sum::<i64>()
                };
                (0..cells.len()).filter(|&cell| is_inside(cell)).map(own).sum()
            };
            let found = inside(&cells, outside.clone(), costs);
            let least = (0..1u32 << cells.len()).map(|set| total(&|cell| set >> cell & 1 == 1)).min();
            assert_eq!(Some(total(&|cell| found[cell])), least);
        }
    }
}
