use std::collections::HashMap;
use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::future::{BoxFuture, join, maybe_done};
use futures_util::{FutureExt, TryStreamExt, stream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{AsyncMessage, Client, Config, Statement};

use super::tls::Tls;
use super::{Budget, EachRow, Mode, Row, Value};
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

/// A read holds no lock, so it may think between its statements for longer than a write.
const BEGIN_READING: &str = "
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = '10min'
";

pub(crate) struct Postgres {
    url: String,
    client: Arc<Client>,
    statements: HashMap<String, Statement>,
    /// The statements that have been sent, and whose answers are yet to be looked at.
    sent: Vec<BoxFuture<'static, Result<u64, tokio_postgres::Error>>>,
    /// How one of those failed. Nothing more succeeds until the transaction is rolled back.
    failure: Option<StoreError>,
    budget: Option<Budget>,
    notifications: mpsc::UnboundedReceiver<String>,
    /// Drives the connection, whenever this waits.
    runtime: Runtime,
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
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let connected = runtime.block_on(config.ssl_mode(first).connect(connector.clone()));
        // Only the server's own refusal leads to a second try. A bad certificate never does.
        let (client, mut connection) = match (connected, second) {
            (Err(error), Some(second))
                if error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) =>
            {
                runtime.block_on(config.ssl_mode(second).connect(connector)).map_err(|_| error)?
            }
            (connected, _) => connected?,
        };
        let (heard, notifications) = mpsc::unbounded_channel();
        let messages = stream::poll_fn(move |context| connection.poll_message(context));
        runtime.spawn(messages.try_for_each(move |message| {
            if let AsyncMessage::Notification(notification) = message {
                let _ = heard.send(notification.payload().to_owned());
            }
            std::future::ready(Ok(()))
        }));
        let mut postgres = Self {
            url: url.to_owned(),
            client: Arc::new(client),
            statements: HashMap::new(),
            sent: Vec::new(),
            failure: None,
            budget: None,
            notifications,
            runtime,
        };
        postgres.script(SETTINGS).map(|()| postgres)
    }

    /// Sends a request after those that are under way, and waits for them all.
    fn wait<T>(&mut self, request: impl AsyncFnOnce(&Client) -> Result<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let Self { sent, client, runtime, .. } = self;
        let earlier = async {
            let mut failure = None;
            for answer in sent.drain(..) {
                failure = failure.or(answer.await.err());
            }
            failure
        };
        let (failure, outcome) = runtime.block_on(join(earlier, request(client)));
        self.failure = failure.map(StoreError::from);
        self.blame_the_budget(self.failure.clone().map_or(outcome, Err))
    }

    fn blame_the_budget<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.or_else(|error| self.budget.iter().try_for_each(Budget::check).and(Err(error)))
    }

    /// Connects again if the server has gone away since the last transaction.
    pub(super) fn begin(&mut self, mode: Mode) -> Result<()> {
        let sql = match mode {
            Mode::Read => BEGIN_READING,
            Mode::Write | Mode::Index => "BEGIN ISOLATION LEVEL READ COMMITTED",
        };
        if self.script(sql).is_err() {
            *self = Self::open(&self.url)?;
            self.script(sql)?;
        }
        Ok(())
    }

    pub(super) fn roll_back(&mut self) -> Result<()> {
        self.sent.clear();
        self.failure = None;
        self.script("ROLLBACK")
    }

    /// A statement that is running is not cancelled, but it has a time limit.
    pub(super) fn set_budget(&mut self, budget: Option<Budget>) -> Result<()> {
        self.budget = budget;
        let Some(time) = self.budget.as_ref().and_then(Budget::time) else { return Ok(()) };
        self.send(&format!("SET LOCAL statement_timeout = {}", time.as_millis()), &[])
    }

    pub(super) fn script(&mut self, sql: &str) -> Result<()> {
        self.wait(async |client| Ok(client.batch_execute(sql).await?))
    }

    pub(crate) fn listen(&mut self) -> Result<()> {
        let channel: String = self.wait(async |client| {
            Ok(client.query_one(&format!("SELECT {CHANNEL}"), &[]).await?.try_get(0)?)
        })?;
        self.script(&format!("LISTEN {channel}"))
    }

    pub(crate) fn notify(&mut self, lines: &[String]) -> Result<()> {
        let statement = self.prepare(&format!(
            "SELECT pg_notify({CHANNEL}, line) FROM unnest(CAST(? AS TEXT[])) AS line"
        ))?;
        self.wait(async |client| Ok(client.execute(&statement, &[&lines]).await.map(drop)?))
    }

    pub(crate) fn next_notification(&mut self, patience: Duration) -> Result<Option<String>> {
        let next = async { tokio::time::timeout(patience, self.notifications.recv()).await };
        self.runtime.block_on(next).ok().map(|heard| heard.ok_or(StoreError::Abandoned)).transpose()
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let numbered = number_parameters(sql);
        let statement = self.wait(async |client| Ok(client.prepare(&numbered).await?))?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    pub(super) fn send(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        let (statement, client) = (self.prepare(sql)?, Arc::clone(&self.client));
        let params: Vec<_> = params.iter().cloned().map(Value::into_owned).collect();
        let mut answer = Box::pin(maybe_done(async move {
            let params: Vec<_> = params.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
            client.execute(&statement, &params).await
        }));
        // The first poll gives it its place in the connection's queue.
        answer.as_mut().now_or_never();
        self.sent.push(Box::pin(async move {
            answer.as_mut().await;
            answer.as_mut().take_output().unwrap_or(Ok(0))
        }));
        Ok(())
    }

    pub(super) fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        let statement = self.prepare(sql)?;
        self.wait(async |client| Ok(client.execute_raw(&statement, params).await?))
    }

    pub(super) fn each_row(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: EachRow<'_>,
    ) -> Result<()> {
        let statement = self.prepare(sql)?;
        let client = Arc::clone(&self.client);
        let mut rows = pin!(self.wait(async |_| Ok(client.query_raw(&statement, params).await?))?);
        // `each` may use another connection, which it cannot do inside this one's runtime.
        while let Some(row) = match rows.try_next().now_or_never() {
            Some(ready) => self.blame_the_budget(ready.map_err(StoreError::from))?,
            None => self.wait(async |_| Ok(rows.try_next().await?))?,
        } {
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
