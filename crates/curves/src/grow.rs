//! Explaining votes by lines and arcs, the most convincing first.

use std::collections::BinaryHeap;

use crate::Vector;
use crate::piece::{Piece, closeness, in_order};
use crate::primitive::Primitive;
use crate::votes::{Vote, Votes, links};

/// Each round reaches about twice as far as the last.
const ROUNDS: usize = 12;
/// A longer curve is grown in parts and mended later, which bounds the work for a seed.
const MOST_VOTES: usize = 2000;
/// What a spacing of length costs, in votes. A true curve has about two.
const PRICE: f64 = 0.5;
/// In spacings. The votes round any corner would fit a smaller circle.
pub(crate) const LEAST_RADIUS: f64 = 1.4;
/// A piece covers the votes within this many tolerances.
const SHADOW: f64 = 1.7;

/// A piece that may yet lose its votes to a better one.
struct Candidate {
    primitive: Primitive,
    members: Vec<u32>,
    /// The votes' closeness, less the price of its length. Growing raises this.
    gain: f64,
    /// Their mean closeness, marked down if they are few. By this six sides beat a circle near a hexagon.
    merit: f64,
}

struct Grower<'a> {
    votes: &'a Votes,
    links: &'a [Vec<u32>],
    taken: Vec<bool>,
    /// The last search that reached each vote.
    reached: Vec<u64>,
    search: u64,
}

pub(crate) fn pieces(votes: &Votes) -> Vec<Piece> {
    let (count, links) = (votes.all.len(), links(&votes.all));
    let mut grower = Grower { votes, links: &links, taken: vec![false; count], reached: vec![0; count], search: 0 };
    let (mut claims, mut queue, mut pieces) = (Vec::new(), BinaryHeap::new(), Vec::new());
    // The claim that answers for each vote. If that fails, the vote is a seed again.
    let mut patron = vec![None; count];
    let mut seeds: Vec<u32> = (0..count as u32).collect();
    loop {
        seeds.sort_by(|&a, &b| grower.vote(b).weight.total_cmp(&grower.vote(a).weight));
        for seed in seeds.drain(..) {
            if grower.taken[seed as usize] || patron[seed as usize].is_some() {
                continue;
            }
            let Some(candidate) = grower.best_from(seed) else { continue };
            let (piece, covered) = grower.claim(&candidate);
            covered.iter().for_each(|&vote| _ = patron[vote as usize].get_or_insert(claims.len()));
            // The bits of positive numbers are in their order.
            queue.push((candidate.merit.to_bits(), claims.len()));
            claims.push(Some((piece, candidate.members, covered)));
        }
        let Some((_, number)) = queue.pop() else { return pieces };
        let Some((piece, members, covered)) = claims[number].take() else { continue };
        if members.iter().any(|&member| grower.taken[member as usize]) {
            seeds.extend(covered.iter().filter(|&&vote| patron[vote as usize] == Some(number)));
            seeds.iter().for_each(|&seed| patron[seed as usize] = None);
        } else {
            covered.iter().for_each(|&vote| grower.taken[vote as usize] = true);
            pieces.push(piece);
        }
    }
}

impl<'a> Grower<'a> {
    fn vote(&self, number: u32) -> &'a Vote {
        &self.votes.all[number as usize]
    }

    fn closeness(&self, primitive: &Primitive, number: u32) -> f64 {
        closeness(primitive, self.vote(number), self.votes.tolerance)
    }

    /// A candidate's piece, and the votes that it covers: its own, and the strays that would make a ghost beside it.
    fn claim(&mut self, Candidate { primitive, members, .. }: &Candidate) -> (Piece, Vec<u32>) {
        let piece = Piece::new(*primitive, &members.iter().map(|&member| *self.vote(member)).collect::<Vec<_>>());
        let (votes, links, mut covered) = (self.votes, self.links, members.clone());
        self.search += 1;
        members.iter().for_each(|&member| _ = self.reach(member));
        for &other in members.iter().flat_map(|&member| &links[member as usize]) {
            let vote = self.vote(other);
            let is_beside = self.reach(other)
                && closeness(primitive, vote, SHADOW * votes.tolerance) > 0.0
                && piece.spans(vote.at, 0.0);
            covered.extend(is_beside.then_some(other));
        }
        (piece, covered)
    }

    /// Whether a vote is free, and new to this search.
    fn reach(&mut self, vote: u32) -> bool {
        std::mem::replace(&mut self.reached[vote as usize], self.search) != self.search && !self.taken[vote as usize]
    }

    /// Grows the likeliest line through a seed, that line bent, and the likeliest circle.
    fn best_from(&mut self, seed: u32) -> Option<Candidate> {
        let is_free = |other: &u32| !self.taken[*other as usize];
        let near: Vec<u32> = self.links[seed as usize].iter().copied().filter(is_free).collect();
        let Vote { at, spacing, .. } = *self.vote(seed);
        let others = near.iter().map(|&other| self.vote(other).at).filter(|&other| (other - at).norm() > 0.7 * spacing);
        let others: Vec<_> = others.collect();
        let lines = others.iter().map(|&other| Primitive::Line { start: at, direction: (other - at).normalize() });
        let pairs = others.iter().enumerate().flat_map(|(i, &b)| others[..i].iter().step_by(2).map(move |&c| (b, c)));
        let circles = pairs.filter_map(|(b, c)| Primitive::through(at, b, c));
        let circles = circles.filter(|circle| circle.radius() > LEAST_RADIUS * spacing);
        let (line, circle) = (self.likeliest(lines, &near), self.likeliest(circles, &near));

        let line = self.grow(line?, &near);
        let bent = line.as_ref().and_then(|line| self.grow(Primitive::circle(self.weighted(line))?, &line.members));
        let round = circle.and_then(|circle| self.grow(circle, &near));
        [line, bent, round].into_iter().flatten().max_by(|a, b| a.merit.total_cmp(&b.merit))
    }

    fn likeliest(&self, guesses: impl Iterator<Item = Primitive>, near: &[u32]) -> Option<Primitive> {
        let support = |guess: &Primitive| -> f64 {
            near.iter().map(|&other| self.vote(other).weight * self.closeness(guess, other).powi(2)).sum()
        };
        guesses.map(|guess| (support(&guess), guess)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    fn weighted(&self, candidate: &Candidate) -> impl Iterator<Item = (Vector, f64)> + Clone {
        candidate.members.iter().map(|&member| {
            let vote = self.vote(member);
            (vote.at, vote.weight * self.closeness(&candidate.primitive, member))
        })
    }

    /// Follows a primitive as far as votes lie on it, fits it to them, and repeats while that gains.
    fn grow(&mut self, primitive: Primitive, start: &[u32]) -> Option<Candidate> {
        let mut best = self.follow(primitive, start)?;
        for _ in 0..ROUNDS {
            let Some(primitive) = best.primitive.refitted(self.weighted(&best)) else { break };
            let Some(next) = self.follow(primitive, &best.members).filter(|next| next.gain > best.gain) else { break };
            let is_settled = next.gain < best.gain + 0.1;
            best = next;
            if is_settled {
                break;
            }
        }
        Some(best).filter(|best| best.gain > 1.5 && best.merit > 0.0)
    }

    /// The best unbroken run among the free votes on `primitive` that are linked to `start`.
    fn follow(&mut self, primitive: Primitive, start: &[u32]) -> Option<Candidate> {
        if primitive.radius() < LEAST_RADIUS * self.vote(start[0]).spacing {
            return None;
        }
        self.search += 1;
        let (mut found, mut done, mut next) = (Vec::<(u32, f64)>::new(), 0, start);
        loop {
            for &other in next {
                if self.reach(other) {
                    found.extend(Some((other, self.closeness(&primitive, other))).filter(|found| found.1 > 0.0));
                }
            }
            let Some(&(member, _)) = found.get(done).filter(|_| found.len() < MOST_VOTES) else { break };
            (next, done) = (&self.links[member as usize], done + 1);
        }

        let (places, closed) = in_order(&primitive, found.iter().map(|found| self.vote(found.0)));
        let (mut gain, mut best, mut running, mut first) = (0.0, 0..0, 0.0, 0);
        for (position, &(place, number)) in places.iter().enumerate() {
            let (vote, closeness) = (self.vote(found[number].0), found[number].1);
            running -= PRICE * (place - places[position.saturating_sub(1)].0) / vote.spacing;
            if running < 0.0 && !closed {
                (running, first) = (0.0, position);
            }
            running += vote.weight * closeness;
            if running > gain || closed {
                (gain, best) = (running, first..position + 1);
            }
        }
        let run = || places[best.clone()].iter().map(|&(_, number)| found[number]);
        let weight: f64 = run().map(|(member, _)| self.vote(member).weight).sum();
        let fit: f64 = run().map(|(member, closeness)| self.vote(member).weight * closeness).sum();
        // An arc can bend to fit any few votes, so it has to be clearly the better.
        let merit = match (primitive.is_line(), closed) {
            (true, _) => fit / (weight + 25.0),
            (false, true) => 0.95 * fit / (weight + 20.0),
            (false, false) => 0.95 * (fit - 2.0) / (weight + 32.0),
        };
        (best.len() >= 3).then(|| Candidate { primitive, members: run().map(|found| found.0).collect(), gain, merit })
    }
}
