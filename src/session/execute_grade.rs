//! Makes the run that `grade` needs: the starting tests on the new source.

use super::execute::{Executor, RequestScope};
use crate::command::Invocation;
use crate::policy::Permit;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::Reply;
use crate::verify::{Grading, StandInUse};

impl Executor {
    /// `permits` ends with the test command, after what it needs.
    pub(super) fn grade(
        &mut self,
        permits: Permit<Vec<Invocation>>,
        names: &[String],
        scope: &mut RequestScope,
    ) -> Result<Reply> {
        let permits: Vec<Permit<Invocation>> = permits.into_each().collect();
        let tests: Vec<&Permit<Invocation>> = permits.iter().collect();
        self.known.command_ms = 0;
        self.take_census(scope)?;
        let unknown = || Failure::new(Code::Io, "the list of the files that the session began with is missing");
        let mut seen = self.inspect(&tests, scope)?.ok_or_else(unknown)?;
        seen.learn_subjects(&self.premises(scope), names);
        let mut has_learnt = false;
        let (run, mut disturbed) = loop {
            let mut stand_in = self.stand_in(&seen, &tests, StandInUse::NewSource, scope)?;
            stand_in.hold_new_source(&self.premises(scope), &seen)?;
            let (run, disturbed) = self.run_on(&mut stand_in, &seen, &tests, scope)?;
            // Only a run shows which files hold tests. If the work changed one of those, it must be left out too.
            let left_out = seen.left_out();
            seen.learn(&self.premises(scope), &run);
            if has_learnt || seen.left_out() == left_out {
                break (run, disturbed);
            }
            has_learnt = true;
        };
        if !disturbed.is_empty() {
            let start = self.starting_run(&seen, &tests, &mut None, scope)?;
            disturbed.retain(|path| !start.rewritten.contains(path));
        }
        let is_sure_to_name_tests = tests.last().is_some_and(|test| test.effect().is_sure_to_name_tests());
        let grading = Grading {
            names,
            run: &run,
            is_sure_to_name_tests,
            left_out: seen.left_out(),
            doubtful: seen.doubtful(),
            lost: seen.lost(),
            disturbed,
        };
        Ok(grading.reply().data("command_ms", self.known.command_ms))
    }
}
