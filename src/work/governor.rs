//! Rests helpers while the machine is too busy for them to help.
//!
//! If a helper is preempted in mid-task, its batch waits for an OS time slice: some milliseconds,
//! which is many rounds. So the governor keeps a balance of the time that helpers have saved and
//! lost, and when it is overdrawn, uses one helper fewer for a while. All times are in
//! milliseconds.

/// A batch that takes this much longer than it would on one thread has had a thread preempted.
const STALL: f64 = 0.5;
/// About an OS time slice. Longer batches absorb a preemption, and no stall counts for more.
const SLICE: f64 = 4.0;
/// The most savings that are kept to set against later stalls.
const MAX_CREDIT: f64 = 2.0 * SLICE;
const OVERDRAFT: f64 = -0.5 * SLICE;
/// The shortest and longest rest. A rest that proves too short grows fourfold, since each retry
/// costs a stall or two.
const RESTS: (f64, f64) = (16.0, 500.0);

#[derive(Default)]
pub struct Governor {
    balance: f64,
    resting: usize,
    rest: f64,
    until: f64,
}

impl Governor {
    /// How many of `threads` should take part, the leader included.
    pub fn seats(&mut self, threads: usize, now: f64) -> usize {
        // Workers' clocks may have different origins, so a deadline too far ahead counts as expired.
        if !(now..=now + self.rest).contains(&self.until) {
            self.resting = 0;
        }
        threads.saturating_sub(self.resting).max(1)
    }

    /// Records a batch that took `shared`, and would have taken `alone` on one thread.
    pub fn record(&mut self, alone: f64, shared: f64, now: f64) {
        let saved = alone - shared;
        if saved > 0.0 || (saved < -STALL && alone < SLICE) {
            self.balance += saved.max(-SLICE);
        }
        if self.balance >= MAX_CREDIT {
            self.balance = MAX_CREDIT;
            if self.resting == 0 {
                self.rest = 0.0;
            }
        } else if self.balance < OVERDRAFT {
            self.rest = (4.0 * self.rest).clamp(RESTS.0, RESTS.1);
            self.balance = 0.0;
            self.resting += 1;
            self.until = now + self.rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time that 20,000 batches take, against one thread, if every `nth` shared one stalls.
    fn relative_time(governor: &mut Governor, now: &mut f64, nth: usize) -> f64 {
        let start = *now;
        let mut shared = 0;
        for _ in 0..20_000 {
            if governor.seats(2, *now) == 1 {
                *now += 0.2;
                continue;
            }
            shared += 1;
            let took = if shared % nth == 0 { 3.0 } else { 0.11 };
            *now += took;
            governor.record(0.2, took, *now);
        }
        (*now - start) / (20_000.0 * 0.2)
    }

    #[test]
    fn helpers_rest_while_they_cost_time_and_come_back_after() {
        let mut governor = Governor::default();
        let mut now = 0.0;
        assert!(relative_time(&mut governor, &mut now, 500) < 0.6);
        assert!(relative_time(&mut governor, &mut now, 10) < 1.02);
        assert!(relative_time(&mut governor, &mut now, usize::MAX) < 0.7);
    }

    #[test]
    fn one_busy_core_rests_one_helper() {
        let mut governor = Governor::default();
        governor.record(0.8, 4.0, 0.0);
        assert_eq!([governor.seats(8, 1.0), governor.seats(8, 100.0)], [7, 8]);
    }
}
