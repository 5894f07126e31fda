//! The three sorts of value that both databases agree on, and how Rust types map to them.

use std::borrow::Cow;
use std::fmt::{self, Write};

use byline_types::Timestamp;

use crate::{Result, StoreError};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub(crate) fn displayed(value: &dyn fmt::Display) -> Self {
        // An id fits, so that it is not moved as it grows.
        let mut text = String::with_capacity(40);
        let _ = write!(text, "{value}");
        Self::Text(text.into())
    }

    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        }
    }
}

/// A type that fills one column.
pub trait Field: Sized {
    fn to_value(&self) -> Value<'_>;
    fn from_value(value: Value<'static>) -> Option<Self>;
}

/// A row's columns, to be taken from left to right.
pub struct Row<'a>(std::vec::IntoIter<Value<'a>>);

impl<'a> Row<'a> {
    pub(super) fn new(values: Vec<Value<'a>>) -> Self {
        Self(values.into_iter())
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = Value<'static>> {
        self.0.map(Value::into_owned)
    }

    /// Takes a text with no copy made.
    pub(crate) fn lend(&mut self) -> Result<Cow<'a, str>> {
        match self.0.next() {
            Some(Value::Text(text)) => Ok(text),
            _ => Err(StoreError::Corrupt("not a text".into())),
        }
    }

    pub(crate) fn take<F: Field>(&mut self) -> Result<F> {
        let wrong = || StoreError::Corrupt(format!("not a {}", std::any::type_name::<F>()));
        self.0.next().map(Value::into_owned).and_then(F::from_value).ok_or_else(wrong)
    }
}

impl Field for i64 {
    fn to_value(&self) -> Value<'_> {
        Value::Int(*self)
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        if let Value::Int(number) = value { Some(number) } else { None }
    }
}

impl Field for String {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        if let Value::Text(text) = value { Some(text.into_owned()) } else { None }
    }
}

impl Field for Vec<u8> {
    fn to_value(&self) -> Value<'_> {
        Value::Bytes(self.into())
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        if let Value::Bytes(bytes) = value { Some(bytes.into_owned()) } else { None }
    }
}

impl<const N: usize> Field for [u8; N] {
    fn to_value(&self) -> Value<'_> {
        Value::Bytes(self.as_slice().into())
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        Vec::<u8>::from_value(value)?.try_into().ok()
    }
}

impl Field for u32 {
    fn to_value(&self) -> Value<'_> {
        Value::Int(i64::from(*self))
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        i64::from_value(value)?.try_into().ok()
    }
}

impl Field for bool {
    fn to_value(&self) -> Value<'_> {
        Value::Int(i64::from(*self))
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl Field for Timestamp {
    fn to_value(&self) -> Value<'_> {
        Value::Int(self.millis())
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        i64::from_value(value).map(Self::from_millis)
    }
}

impl<F: Field> Field for Option<F> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, F::to_value)
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        if value == Value::Null { Some(None) } else { F::from_value(value).map(Some) }
    }
}

/// Stores these types as the text that `Display` writes and `FromStr` reads.
macro_rules! text_fields {
    ($($name:ty),+ $(,)?) => {$(
        impl $crate::sql::Field for $name {
            fn to_value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::displayed(self)
            }

            fn from_value(value: $crate::sql::Value<'static>) -> Option<Self> {
                <String as $crate::sql::Field>::from_value(value)?.parse().ok()
            }
        }
    )+};
}

/// Stores these types as JSON text.
macro_rules! json_fields {
    ($($name:ty),+ $(,)?) => {$(
        impl $crate::sql::Field for $name {
            fn to_value(&self) -> $crate::sql::Value<'_> {
                $crate::sql::Value::Text(serde_json::json!(self).to_string().into())
            }

            fn from_value(value: $crate::sql::Value<'static>) -> Option<Self> {
                serde_json::from_str(&<String as $crate::sql::Field>::from_value(value)?).ok()
            }
        }
    )+};
}

pub(crate) use {json_fields, text_fields};
