//! Tokens and passwords that nobody can guess.

/// `BYTES` random bytes from the operating system, in hex.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    hex::encode(bytes)
}
