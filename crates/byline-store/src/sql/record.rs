//! Rows as structs, and the conditions that select them.
//!
//! The statements are assembled in `select.rs` and `writer.rs`, which add the workspace to every one of them.

use std::marker::PhantomData;

use byline_access::Writers;
use byline_types::id::{ResourceId, Seq};

use super::{Field, Row, Value};
use crate::Result;

/// A row of a table, without its workspace.
pub trait Record: Sized {
    const TABLE: &str;
    /// The primary key's columns, which come first in `COLUMNS`.
    const KEY: &[&str];
    const COLUMNS: &[&str];
    /// Whether a row may quote an entry. The table then has the column `written`, for redactions.
    const HOLDS_COPIES: bool;
    /// Whose permits may write it.
    const WRITERS: Writers;

    /// The threads, members or artifacts that it belongs to. A permit for another does not write it.
    fn belongs_to(&self) -> Vec<Option<ResourceId>>;
    fn from_row(row: Row) -> Result<Self>;
    fn values(&self) -> Vec<Value<'_>>;
}

/// A record whose key is one column.
pub trait Identified: Record {
    type Id: Field + Clone;

    fn id(&self) -> Self::Id;
}

/// Some rows of one table. Only this crate can make one, so SQL is written nowhere else.
pub struct Query<R> {
    pub(crate) condition: String,
    pub(crate) params: Vec<Value<'static>>,
    /// A column that has the first parameter as its value in all of the rows.
    pub(crate) pinned: Option<&'static str>,
    record: PhantomData<R>,
}

impl<R> Query<R> {
    pub(crate) fn new(condition: &str, params: Vec<Value<'static>>) -> Self {
        Self { condition: format!("({condition})"), params, pinned: None, record: PhantomData }
    }

    /// The rows that have a value in a column. What is cached from them outlasts changes to others.
    pub(crate) fn with(column: &'static str, value: impl Field) -> Self {
        let params = vec![value.to_value().into_owned()];
        Self { pinned: Some(column), ..Self::new(&format!("{column} = ?"), params) }
    }

    pub fn every() -> Self {
        Self::new("TRUE", Vec::new())
    }

    /// Adds a condition with one parameter, if there is a value for it.
    pub(crate) fn and(mut self, condition: &str, value: Option<impl Field>) -> Self {
        if let Some(value) = value {
            self.condition = format!("{} AND ({condition})", self.condition);
            self.params.push(value.to_value().into_owned());
        }
        self
    }
}

impl<R: Record> Query<R> {
    /// Those that have been written since the log's head was at `seq`, in a table that holds copies.
    pub fn written_since(self, seq: Seq) -> Self {
        self.and("written > 0 AND written >= ?", Some(seq))
    }

    /// The row that has this one's key.
    pub fn same_as(record: &R) -> Self {
        Self::new(&format!("{} = ?", R::KEY.join(" = ? AND ")), key_of(record))
    }

    /// Those whose keys come after a row's.
    pub fn past(self, record: Option<&R>) -> Self {
        let Some(record) = record else { return self };
        let (columns, marks) = (R::KEY.join(", "), ", ?".repeat(R::KEY.len() - 1));
        self.also(Self::new(&format!("({columns}) > (?{marks})"), key_of(record)))
    }

    pub fn also(mut self, other: Self) -> Self {
        self.condition = format!("{} AND {}", self.condition, other.condition);
        self.params.extend(other.params);
        self
    }
}

fn key_of<R: Record>(record: &R) -> Vec<Value<'static>> {
    record.values().into_iter().take(R::KEY.len()).map(Value::into_owned).collect()
}

impl<R> Clone for Query<R> {
    fn clone(&self) -> Self {
        Self { condition: self.condition.clone(), params: self.params.clone(), ..*self }
    }
}

macro_rules! query {
    ($condition:expr $(, $param:expr)* $(,)?) => {
        $crate::sql::Query::new(
            $condition,
            vec![$($crate::sql::Field::to_value(&$param).into_owned()),*],
        )
    };
}

/// Declares a table's row. The fields in `key` come first, and are the primary key.
///
/// `written_by` lists actions and, after a semicolon, cascades.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident in $table:literal $(, holds_copies = $copies:literal)? {
        written_by [$($writers:tt)*]
        $(belongs_to [$($owner:ident),+])?
        key { $($key:ident: $key_type:ty),+ $(,)? }
        $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(pub $key: $key_type,)+
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $crate::sql::Record for $name {
            const TABLE: &str = $table;
            const KEY: &[&str] = &[$(stringify!($key)),+];
            const COLUMNS: &[&str] = &[$(stringify!($key),)+ $(stringify!($field)),*];
            const HOLDS_COPIES: bool = false $(|| $copies)?;
            const WRITERS: byline_access::Writers = byline_access::writers![$($writers)*];

            fn belongs_to(&self) -> Vec<Option<byline_types::id::ResourceId>> {
                vec![$($(Some(self.$owner.into())),+)?]
            }

            fn from_row(mut row: $crate::sql::Row) -> $crate::Result<Self> {
                Ok(Self { $($key: row.take()?,)+ $($field: row.take()?),* })
            }

            fn values(&self) -> Vec<$crate::sql::Value<'_>> {
                use $crate::sql::Field;
                vec![$(self.$key.to_value(),)+ $(self.$field.to_value()),*]
            }
        }

        $crate::sql::record!(@key $name $($key: $key_type),+);
    };
    (@key $name:ident $key:ident: $key_type:ty) => {
        impl $crate::sql::Identified for $name {
            type Id = $key_type;

            fn id(&self) -> $key_type {
                Clone::clone(&self.$key)
            }
        }
    };
    (@key $name:ident $($key:ident: $key_type:ty),+) => {
        impl $name {
            /// The row with this key.
            pub fn at($($key: $key_type),+) -> $crate::sql::Query<Self> {
                let condition = [$(concat!(stringify!($key), " = ?")),+].join(" AND ");
                $crate::sql::query!(&condition, $($key),+)
            }
        }
    };
}

pub(crate) use {query, record};
