//! Set-up, build, test and lint chores.
fn main() {}
