//! Exact decimals. Libraries round a sum that outgrows them; this one refuses.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// `digits` / 10^`scale`, with up to 38 digits. JSON holds it as a string.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(8))]
pub struct Decimal {
    digits: i128,
    scale: u32,
}

const POWERS: [f64; 23] = {
    let (mut powers, mut n) = ([1.0; 23], 1);
    while n < 23 {
        powers[n] = powers[n - 1] * 10.0;
        n += 1;
    }
    powers
};

impl Decimal {
    pub const fn new(digits: i128, scale: u32) -> Self {
        Self { digits, scale }
    }

    /// Decimal places.
    pub fn scale(self) -> u32 {
        self.scale
    }

    pub fn is_negative(self) -> bool {
        self.digits < 0
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    pub fn abs(self) -> Self {
        Self::new(self.digits.saturating_abs(), self.scale)
    }

    /// The exact sum, or `None` if it does not fit.
    #[inline(always)]
    pub fn checked_add(mut self, other: Self) -> Option<Self> {
        self.add_in_place(&other).then_some(self)
    }

    /// Adds `other` if the sum fits, and returns whether it did. In a column, most numbers have the same places.
    #[inline(always)]
    #[must_use]
    pub(crate) fn add_in_place(&mut self, other: &Self) -> bool {
        if self.scale != other.scale {
            return self.add_at_other_scale(other.digits, other.scale);
        }
        { self.digits }.checked_add(other.digits).map(|digits| self.digits = digits).is_some()
    }

    #[inline(never)]
    fn add_at_other_scale(&mut self, digits: i128, scale: u32) -> bool {
        let (other, scale) = (Self::new(digits, scale), scale.max(self.scale));
        let sum = self.digits_at(scale).zip(other.digits_at(scale)).and_then(|(a, b)| a.checked_add(b));
        sum.map(|digits| *self = Self::new(digits, scale)).is_some()
    }

    /// The exact difference, or `None` if it does not fit.
    #[inline(always)]
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_add(-other)
    }

    /// The exact product, or `None` if it does not fit.
    #[inline]
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        let digits = match (i64::try_from(self.digits), i64::try_from(other.digits)) {
            (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
            _ => { self.digits }.checked_mul(other.digits)?,
        };
        Some(Self::new(digits, self.scale + other.scale))
    }

    /// Rounded half away from zero to at most `places`.
    pub fn rounded(self, places: u32) -> Self {
        match 10i128.checked_pow(self.scale.saturating_sub(places)) {
            Some(1) => self,
            Some(divisor) => Self::new(self.digits / divisor + self.digits % divisor / (divisor / 2), places),
            None => Self::new(0, places),
        }
    }

    #[inline(always)]
    fn digits_at(self, scale: u32) -> Option<i128> {
        match (i64::try_from(self.digits), (scale - self.scale) as usize) {
            (_, 0) | (Ok(0), _) => Some(self.digits),
            (Ok(small), more @ ..19) => Some(i128::from(small) * i128::from(POWERS[more] as i64)),
            (_, more) => { self.digits }.checked_mul(10i128.checked_pow(more as u32)?),
        }
    }

    /// The same value with at least `scale` places, where they fit.
    pub fn padded(self, scale: u32) -> Self {
        let scale = scale.max(self.scale);
        self.digits_at(scale).map_or(self, |digits| Self::new(digits, scale))
    }

    /// The quotient, rounded half away from zero to this value's places and at least two.
    pub fn divided_by(self, divisor: u64) -> Option<Self> {
        let (padded, divisor) = (self.padded(2), i128::from(divisor));
        let (quotient, rest) = ({ padded.digits }.checked_div(divisor)?, padded.digits % divisor);
        Some(Self::new(quotient + rest * 2 / divisor, padded.scale))
    }

    /// The nearest float, for charts, means and spreadsheets.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match (i64::try_from(self.digits), POWERS.get(self.scale as usize)) {
            (Ok(digits), Some(power)) => digits as f64 / power,
            _ => self.wide_to_f64(),
        }
    }

    #[cold]
    fn wide_to_f64(self) -> f64 {
        self.digits as f64 / 10f64.powi(self.scale as i32)
    }
}

impl std::ops::Neg for Decimal {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(self.digits.saturating_neg(), self.scale)
    }
}

impl Ord for Decimal {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale {
            return { self.digits }.cmp(&{ other.digits });
        }
        let scale = self.scale.max(other.scale);
        match (self.digits_at(scale), other.digits_at(scale)) {
            (Some(a), Some(b)) => a.cmp(&b),
            // The one that does not fit is the further from zero.
            (None, _) => { self.digits }.cmp(&0),
            (_, None) => 0.cmp(&{ other.digits }),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = self.scale as usize;
        let digits = format!("{:01$}", { self.digits }.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let (sign, point) = (if self.is_negative() { "-" } else { "" }, if scale > 0 { "." } else { "" });
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}

impl FromStr for Decimal {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        Ok(Self::new([whole, fraction].concat().parse()?, fraction.len() as u32))
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
