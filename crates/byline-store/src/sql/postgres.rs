use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use bytes::BytesMut;
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use postgres::{Client, Config, Statement};

use super::tls::Tls;
use super::{EachRow, Mode, Row, Value};
use crate::{Result, StoreError};

type Fallible<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// Channels belong to a whole database, which may hold several deployments, each in a schema.
const CHANNEL: &str = "'byline_' || md5(current_schema())";

/// An acknowledged write is synced even where the server's default says otherwise. A node that
/// freezes while it holds a workspace's lock loses its transaction, so that the others can go on,
/// whether the server is waiting for it or sending to it.
const SETTINGS: &str = "
    SET tcp_user_timeout = '10s';
    SET idle_in_transaction_session_timeout = '10s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
";

pub(crate) struct Postgres {
    url: String,
    client: Client,
    statements: HashMap<String, Statement>,
}

impl Postgres {
    pub(crate) fn open(url: &str) -> Result<Self> {
        let Tls { url: plain, modes: (first, second), connector } = Tls::of(url)?;
        let mut config: Config = plain.parse()?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        // Without these, a database host that vanishes is noticed only after many minutes.
        if config.get_tcp_user_timeout().is_none() {
            let seconds = Duration::from_secs;
            config
                .tcp_user_timeout(seconds(15))
                .keepalives_idle(seconds(10))
                .keepalives_interval(seconds(5));
        }
        // Only the server's own refusal leads to a second try. A bad certificate never does.
        let mut client = match (config.ssl_mode(first).connect(connector.clone()), second) {
            (Err(error), Some(second))
                if error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) =>
            {
                config.ssl_mode(second).connect(connector).map_err(|_| error)?
            }
            (connected, _) => connected?,
        };
        client.batch_execute(SETTINGS)?;
        Ok(Self { url: url.to_owned(), client, statements: HashMap::new() })
    }

    /// Connects again if the server has gone away since the last transaction.
    pub(super) fn begin(&mut self, mode: Mode) -> Result<()> {
        let sql = match mode {
            Mode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Mode::Write => "BEGIN ISOLATION LEVEL READ COMMITTED",
        };
        if self.script(sql).is_err() {
            *self = Self::open(&self.url)?;
            self.script(sql)?;
        }
        Ok(())
    }

    pub(super) fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client.batch_execute(sql)?)
    }

    pub(crate) fn listen(&mut self) -> Result<()> {
        let channel: String =
            self.client.query_one(&format!("SELECT {CHANNEL}"), &[])?.try_get(0)?;
        self.script(&format!("LISTEN {channel}"))
    }

    pub(crate) fn notify(&mut self, lines: &[String]) -> Result<()> {
        let statement = self.prepare(&format!(
            "SELECT pg_notify({CHANNEL}, line) FROM unnest(CAST(? AS TEXT[])) AS line"
        ))?;
        Ok(self.client.execute(&statement, &[&lines]).map(drop)?)
    }

    pub(crate) fn next_notification(&mut self, patience: Duration) -> Result<Option<String>> {
        let notification = self.client.notifications().timeout_iter(patience).next()?;
        if self.client.is_closed() {
            return Err(StoreError::Abandoned);
        }
        Ok(notification.map(|notification| notification.payload().into()))
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(&number_parameters(sql))?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    pub(super) fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        let statement = self.prepare(sql)?;
        let params: Vec<_> = params.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
        Ok(self.client.execute(&statement, &params)?)
    }

    pub(super) fn each_row(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: EachRow<'_>,
    ) -> Result<()> {
        let statement = self.prepare(sql)?;
        let mut rows = self.client.query_raw(&statement, params)?;
        while let Some(row) = rows.next()? {
            let values = (0..row.len()).map(|column| row.try_get(column));
            if each(Row::new(values.collect::<Result<_, _>>()?))?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Turns each `?` into `$1`, `$2` and so on.
fn number_parameters(sql: &str) -> String {
    let mut parts = sql.split('?');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.zip(1..).fold(first, |sql, (part, number)| format!("{sql}${number}{part}"))
}

impl ToSql for Value<'_> {
    fn to_sql(&self, ty: &Type, out: &mut BytesMut) -> Fallible<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(ty, out),
            Self::Text(text) => text.as_ref().to_sql_checked(ty, out),
            Self::Bytes(bytes) => bytes.as_ref().to_sql_checked(ty, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'static> {
    fn from_sql(ty: &Type, raw: &'a [u8]) -> Fallible<Self> {
        Ok(match *ty {
            Type::INT8 => Self::Int(i64::from_sql(ty, raw)?),
            Type::BYTEA => Self::Bytes(raw.to_vec().into()),
            _ => Self::Text(String::from_sql(ty, raw)?.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Fallible<Self> {
        Ok(Self::Null)
    }

    fn accepts(ty: &Type) -> bool {
        matches!(*ty, Type::INT8 | Type::BYTEA | Type::TEXT)
    }
}
