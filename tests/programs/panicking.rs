// Panics through a function in every other round.
use std::hint::spin_loop;
use std::panic;

#[inline(never)]
fn panics(round: usize) {
    if round % 2 == 1 {
        panic!("odd");
    }
    spin_loop();
}

#[inline(never)]
fn passes(round: usize) -> usize {
    panics(round);
    round + 1
}

fn main() {
    panic::set_hook(Box::new(|_| println!("panicked")));
    for round in 0..9 + std::env::args().count() {
        println!("{:?}", panic::catch_unwind(|| passes(round)).ok());
    }
    std::process::exit(3);
}
