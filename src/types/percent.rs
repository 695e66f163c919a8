//! A percentage, to two places.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

const WHOLE: u16 = 10_000;

/// In hundredths, so that differences are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "f64")]
pub struct Percent(u16);

impl Percent {
    /// Only all is 100, and only none is 0. `None` if `part` is no part of `whole`.
    pub fn of(part: u64, whole: u64) -> Option<Self> {
        match part {
            _ if whole == 0 || part > whole => None,
            0 => Some(Self(0)),
            _ if part == whole => Some(Self(WHOLE)),
            _ => Some(Self(Self::from(part as f64 / whole as f64 * 100.0).0.clamp(1, WHOLE - 1))),
        }
    }

    pub fn points(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

impl From<f64> for Percent {
    fn from(points: f64) -> Self {
        Self(((points * 100.0).round() as u16).min(WHOLE))
    }
}

impl Serialize for Percent {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0.is_multiple_of(100) { out.serialize_u16(self.0 / 100) } else { out.serialize_f64(self.points()) }
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}%", self.points())
    }
}
