//! The decisions of the Durable Streams protocol: offsets and idempotent producers.

use std::str::FromStr;

use byline_types::Offset;
use byline_types::id::Seq;
use byline_types::invalid::{Invalid, Quoted};

/// Where a reader asks to begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    After(Seq),
    Now,
}

impl FromStr for Start {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_offset = text.len() == Offset::DIGITS && text.bytes().all(|b| b.is_ascii_digit());
        match (text, text.parse()) {
            ("-1", _) => Ok(Self::After(0)),
            ("now", _) => Ok(Self::Now),
            (_, Ok(seq)) if is_offset => Ok(Self::After(seq)),
            _ => Err(Invalid::new(
                "invalid_offset",
                format!("{} is not an offset; use -1, now, or a Stream-Next-Offset", Quoted(text)),
            )),
        }
    }
}

/// How far an idempotent producer has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ProducerMark {
    pub epoch: i64,
    pub seq: i64,
}

/// What to do with a producer's append.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ProducerVerdict {
    Accept,
    /// Already stored. The producer has come as far as the mark.
    Duplicate(ProducerMark),
    /// A newer epoch has taken the producer's id over.
    Fenced {
        epoch: i64,
    },
    Gap {
        expected: i64,
    },
    EpochMustStartAtZero,
}

impl ProducerMark {
    /// Judges this append against the last one that was accepted.
    pub fn judge(self, last: Option<Self>) -> ProducerVerdict {
        // A first append that overtakes seq 0 is a gap, which the producer retries, not an error.
        let last = last.unwrap_or(Self { epoch: self.epoch, seq: -1 });
        if self.epoch < last.epoch {
            ProducerVerdict::Fenced { epoch: last.epoch }
        } else if self.epoch > last.epoch && self.seq != 0 {
            ProducerVerdict::EpochMustStartAtZero
        } else if self.epoch > last.epoch || self.seq == last.seq + 1 {
            ProducerVerdict::Accept
        } else if self.seq <= last.seq {
            ProducerVerdict::Duplicate(last)
        } else {
            ProducerVerdict::Gap { expected: last.seq + 1 }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::ProducerVerdict::*;
    use super::*;

    #[test]
    fn only_our_own_offsets_and_the_two_sentinels_parse() {
        assert_eq!(Offset(42).to_string().parse(), Ok(Start::After(42)));
        assert_eq!("-1".parse(), Ok(Start::After(0)));
        assert_eq!("now".parse(), Ok(Start::Now));
        for text in ["", "42", "-2", "NOW", "+000000000000001", "0000000000000001,"] {
            assert!(text.parse::<Start>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2_000))]

        #[test]
        fn offsets_come_back_and_sort_as_text(pair in [0..10_i64.pow(16), 0..10_i64.pow(16)]) {
            let texts = pair.map(|seq| Offset(seq).to_string());
            prop_assert_eq!(texts[0].parse(), Ok(Start::After(pair[0])));
            prop_assert_eq!(texts[0].cmp(&texts[1]), pair[0].cmp(&pair[1]));
        }

        #[test]
        fn an_offset_has_one_spelling(text in "[-+ 0]?[0-9]{14,16}(\\PC|[_٣e0-9])?") {
            match text.parse() {
                Ok(start) => prop_assert!(matches!(start, Start::After(seq) if Offset(seq).to_string() == text)),
                Err(invalid) => prop_assert_eq!(invalid.code, "invalid_offset"),
            }
        }
    }

    #[test]
    fn a_producer_is_judged_by_epoch_then_seq() {
        let mark = |epoch, seq| ProducerMark { epoch, seq };
        let last = Some(mark(2, 5));
        let cases = [
            (None, mark(3, 0), Accept),
            (None, mark(0, 1), Gap { expected: 0 }),
            (last, mark(2, 6), Accept),
            (last, mark(2, 3), Duplicate(mark(2, 5))),
            (last, mark(2, 8), Gap { expected: 6 }),
            (last, mark(1, 6), Fenced { epoch: 2 }),
            (last, mark(3, 0), Accept),
            (last, mark(3, 1), EpochMustStartAtZero),
        ];
        for (last, next, verdict) in cases {
            assert_eq!(next.judge(last), verdict, "{next:?} after {last:?}");
        }
    }
}
