//! Rust names of every kind. Each function is called a different number of times.
use std::ptr::{read_volatile, write_volatile};

fn opaque<T: Copy>(value: T) -> T {
    unsafe { read_volatile(&value) }
}

struct Cart(u64);

trait Weigh {
    fn weigh(&mut self);
}

impl Cart {
    #[inline(never)]
    fn add(&mut self) {
        unsafe { write_volatile(&mut self.0, self.0 + 1) }
    }
}

impl Weigh for Cart {
    #[inline(never)]
    fn weigh(&mut self) {
        unsafe { write_volatile(&mut self.0, self.0 + 2) }
    }
}

#[inline(never)]
fn generic<T: Copy>(value: T) -> T {
    opaque(value)
}

#[inline(never)]
fn greet(name: &str) -> usize {
    opaque(name).len()
}

fn main() {
    let mut cart = Cart(0);
    (0..3).for_each(|_| cart.add());
    (0..5).for_each(|_| cart.weigh());
    (0..7).for_each(|i: u8| cart.0 += u64::from(generic(i)));
    (0..11).for_each(|i: u64| cart.0 += generic(i));
    (0..13).for_each(|_| cart.0 += opaque(greet as fn(&str) -> usize)(&"alphabet"[..5]) as u64);
    println!("{}", cart.0);
}
