//! A parser for each test runner's output. All of them see every line, and `runs` decides which results to believe.

mod bun;
mod cargo;
mod ctest;
mod dots;
mod go;
mod jest;
mod js_error;
mod jvm;
mod mocha;
mod nextest;
mod node;
mod panic;
mod pytest;
mod traceback;
mod unittest;
mod vitest;

pub use self::js_error::JsError;
pub use self::mocha::failure as mocha_failure;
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
        Box::<mocha::Mocha>::default(),
        Box::<bun::Bun>::default(),
        Box::<ctest::Ctest>::default(),
        Box::<jvm::Maven>::default(),
        Box::<jvm::Gradle>::default(),
    ]
}
