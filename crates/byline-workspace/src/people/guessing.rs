//! Keeps the guessing of passwords slow, without letting a guesser lock the real person out.
//!
//! Each source has an allowance of its own for each name. While many sources guess at one name, a
//! wrong guess uses up the whole of that allowance. So a first try is never refused for what others
//! have done.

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
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            by_source: Throttle::new(50, 5 * MINUTE),
            by_name: Throttle::new(20, 10 * MINUTE),
            by_both: Throttle::new(BURST, 5 * MINUTE),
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
        let cost = if is_calm || matches!(source, Source::Browser(_)) { 1 } else { BURST };
        if let Err(wait) = self.by_both.take((source, name), cost, now) {
            self.uncount(Guess { source, name, is_calm, cost: 0 });
            return Err(too_fast(wait));
        }
        Ok(Guess { source, name, is_calm, cost })
    }

    pub(crate) fn uncount(&self, Guess { source, name, is_calm, cost }: Guess) {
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
}
