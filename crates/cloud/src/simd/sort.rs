//! Bitonic sorting networks. They have no branches, so each lane of a register sorts a list of its own.
//!
//! `order` gives the lesser and the greater of two keys.

/// The keys that are sorted in registers.
pub const BLOCK: usize = 16;

/// Sorts a block.
#[inline(always)]
pub fn sort<T: Copy>(keys: &mut [T; BLOCK], order: impl Fn(T, T) -> [T; 2] + Copy) {
    exchange::<1, T>(keys, order);
    exchange::<3, T>(keys, order);
    exchange::<1, T>(keys, order);
    exchange::<7, T>(keys, order);
    exchange::<2, T>(keys, order);
    exchange::<1, T>(keys, order);
    exchange::<15, T>(keys, order);
    sort_bitonic_halves(keys, order);
}

/// Of two sorted blocks, leaves the lesser keys in `low` and the greater in `high`, both sorted.
#[inline(always)]
pub fn merge<T: Copy>(low: &mut [T; BLOCK], high: &mut [T; BLOCK], order: impl Fn(T, T) -> [T; 2] + Copy) {
    for slot in 0..BLOCK {
        [low[slot], high[BLOCK - 1 - slot]] = order(low[slot], high[BLOCK - 1 - slot]);
    }
    for stored in [low, high] {
        let mut keys = *stored;
        exchange::<8, T>(&mut keys, order);
        sort_bitonic_halves(&mut keys, order);
        *stored = keys;
    }
}

#[inline(always)]
fn sort_bitonic_halves<T: Copy>(keys: &mut [T; BLOCK], order: impl Fn(T, T) -> [T; 2] + Copy) {
    exchange::<4, T>(keys, order);
    exchange::<2, T>(keys, order);
    exchange::<1, T>(keys, order);
}

/// Orders each pair of slots that differ in these `BITS`.
#[inline(always)]
fn exchange<const BITS: usize, T: Copy>(keys: &mut [T; BLOCK], order: impl Fn(T, T) -> [T; 2]) {
    for slot in 0..BLOCK {
        if slot < slot ^ BITS {
            [keys[slot], keys[slot ^ BITS]] = order(keys[slot], keys[slot ^ BITS]);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_networks_sort() {
        let (mut random, order) = (crate::seeded(0, "keys"), |a: u8, b: u8| [a.min(b), a.max(b)]);
        for most in 1..=255 {
            let mut blocks = [(); 2].map(|()| [(); BLOCK].map(|()| random.random_range(0..=most)));
            let mut plain = blocks.concat();
            plain.sort();
            let [low, high] = &mut blocks;
            sort(low, order);
            sort(high, order);
            merge(low, high, order);
            assert_eq!(blocks.concat(), plain);
        }
    }
}
