//! Reads server-sent events.

use serde_json::Value;

use super::PATIENCE;

pub struct Events {
    pub response: reqwest::Response,
    unread: Vec<u8>,
}

impl Events {
    pub fn new(response: reqwest::Response) -> Self {
        assert_eq!(response.status(), 200);
        Self { response, unread: Vec::new() }
    }

    /// The next event's name and data. A comment has neither. `None` is the end of the stream.
    pub async fn next(&mut self) -> Option<(String, Value)> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.unread[searched..].windows(2).position(|pair| pair == b"\n\n") {
                let rest = self.unread.split_off(searched + end + 2);
                let block = String::from_utf8(std::mem::replace(&mut self.unread, rest)).unwrap();
                let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
                let data =
                    field("data: ").map_or(Value::Null, |data| serde_json::from_str(data).unwrap());
                return Some((field("event: ").unwrap_or_default().into(), data));
            }
            searched = self.unread.len().saturating_sub(1);
            let chunk =
                tokio::time::timeout(PATIENCE, self.response.chunk()).await.expect("no event came");
            self.unread.extend(chunk.ok()??);
        }
    }

    /// The next `data` event's entries.
    pub async fn entries(&mut self) -> Option<Vec<Value>> {
        let data = async {
            loop {
                if let (_, Value::Array(entries)) = self.next().await? {
                    return Some(entries);
                }
            }
        };
        tokio::time::timeout(PATIENCE, data).await.expect("no entry came")
    }
}
