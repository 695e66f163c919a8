//! A parser for each test runner's output. All of them see every line, and `runs` decides which results to believe.

mod cargo;
mod dots;
mod go;
mod jest;
mod js_error;
mod nextest;
mod node;
mod panic;
mod pytest;
mod traceback;
mod unittest;
mod vitest;

use super::runner_parser::RunnerParser;

pub fn all() -> Vec<Box<dyn RunnerParser>> {
    vec![
        Box::<pytest::Pytest>::default(),
        Box::<unittest::Unittest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<nextest::Nextest>::default(),
        Box::<go::Go>::default(),
        Box::<node::Tap>::default(),
        Box::<node::Spec>::default(),
        Box::<jest::Jest>::default(),
        Box::<vitest::Vitest>::default(),
    ]
}
