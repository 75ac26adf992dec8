//! Random numbers that are the same on every machine.

use rand::SeedableRng;

/// The project's generator. Unlike `StdRng`, its stream is fixed across versions.
pub type Random = rand_chacha::ChaCha8Rng;

/// A generator for one named `purpose`, such as a part's id, so that results do not depend on the order of work.
pub fn seeded(seed: u64, purpose: &str) -> Random {
    let fnv1a = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(purpose.bytes().fold(0xcbf2_9ce4_8422_2325, fnv1a));
    random
}
