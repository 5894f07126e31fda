//! Keeps the guessing of passwords slow, without letting a guesser lock the real person out.
//!
//! Each source has an allowance of its own for each name. While many sources guess at one name, a
//! wrong guess uses up the whole of that allowance, and guesses are checked one a second. A browser
//! that has been signed in before is held to neither.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use byline_core::hash_chain::Hash;
use byline_core::name;
use byline_store::WorkspaceKey;
use byline_types::time::MINUTE;

use crate::kernel::throttle::Throttle;
use crate::kernel::{Error, Result, token};

const BURST: u32 = 5;

/// Where a guess comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Network(IpAddr),
    /// A browser that has shown the right password before, wherever it is now.
    Browser(Hash),
}

impl Source {
    /// Whoever has one IPv6 address has its whole /64.
    pub(crate) fn at(address: IpAddr) -> Self {
        Self::Network(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

type Name = (WorkspaceKey, Hash);

pub(crate) struct Guesses {
    by_source: Throttle<Source>,
    by_name: Throttle<Name>,
    by_both: Throttle<(Source, Name)>,
    in_line: Throttle<Name>,
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            by_source: Throttle::new(50, 5 * MINUTE),
            by_name: Throttle::new(20, 10 * MINUTE),
            by_both: Throttle::new(BURST, 5 * MINUTE),
            in_line: Throttle::new(30, MINUTE / 2),
        }
    }
}

/// A guess that has been counted as wrong, until it turns out to be right.
pub(crate) struct Guess {
    source: Source,
    name: Name,
    /// Whether it counted against its name, which had some allowance left.
    is_calm: bool,
    cost: u32,
    /// How long it waits for its turn.
    pub delay: Duration,
}

impl Guesses {
    pub(crate) fn count(
        &self,
        source: Source,
        (workspace, name): (WorkspaceKey, &str),
        now: Duration,
    ) -> Result<Guess> {
        let too_fast =
            |wait| Error::TooFast { what: "there have been too many wrong passwords", wait };
        let name = (workspace, token::hash(&name::fold(name)));
        self.by_source.take(source, 1, now).map_err(too_fast)?;
        let is_calm = self.by_name.take(name, 1, now).is_ok();
        let is_suspect = !is_calm && matches!(source, Source::Network(_));
        let cost = if is_suspect { BURST } else { 1 };
        let mut guess = Guess { source, name, is_calm, cost: 0, delay: Duration::ZERO };
        let admitted = self.by_both.take((source, name), cost, now).and_then(|_| {
            guess.cost = cost;
            if is_suspect { self.in_line.take(name, 1, now) } else { Ok(Duration::ZERO) }
        });
        match admitted {
            Ok(delay) => Ok(Guess { delay, ..guess }),
            Err(wait) => {
                self.uncount(guess);
                Err(too_fast(wait))
            }
        }
    }

    pub(crate) fn uncount(&self, Guess { source, name, is_calm, cost, .. }: Guess) {
        self.by_source.give_back(&source, 1);
        self.by_name.give_back(&name, is_calm.into());
        self.by_both.give_back(&(source, name), cost);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_of_guessers_gets_one_try_each_and_keeps_nobody_out() {
        let guesses = Guesses::default();
        let tries = |address: &str| {
            let count = || {
                guesses.count(
                    Source::at(address.parse().unwrap()),
                    (WorkspaceKey(1), "ada"),
                    MINUTE,
                )
            };
            std::iter::repeat_with(count).take_while(Result::is_ok).count()
        };
        let crowd: Vec<_> = (1..=6).map(|host| tries(&format!("203.0.113.{host}"))).collect();
        assert_eq!(crowd, [5, 5, 5, 5, 1, 1]);
        assert_eq!([tries("2001:db8::1"), tries("2001:db8::2")], [1, 0]);
    }

    #[test]
    fn with_any_number_of_addresses_it_is_a_guess_a_second_and_a_known_browser_does_not_wait() {
        let guesses = Guesses::default();
        let delay = |source| {
            let counted = guesses.count(source, (WorkspaceKey(1), "ada"), MINUTE);
            counted.ok().map(|guess| guess.delay.as_secs())
        };
        let addresses = (0..=255).map(|host| Source::at(IpAddr::from([203, 0, 113, host])));
        let delays: Vec<_> = addresses.filter_map(delay).collect();
        assert_eq!(delays[20..], Vec::from_iter(0..30));
        assert_eq!(delay(Source::Browser([0; 32])), Some(0));
    }
}
