//! Installing rules, and waiting for their runs.

use super::*;

impl User {
    /// Installs a rule of one step and runs it by hand, until that step has this status.
    pub async fn run_step(&self, name: &str, step: Value, thread: &str, status: &str) -> Value {
        self.post("/rules", json!({"name": name, "when": {"manual": true}, "steps": [step]}))
            .await
            .ok();
        let run =
            id(&self.post(&format!("/rules/{name}/runs"), json!({"threadId": thread})).await.ok());
        self.until(&format!("/rule-runs/{run}"), |run| run["steps"][0]["status"] == status).await
    }

    /// Reads a route until its answer is as wanted.
    pub async fn until(&self, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let started = std::time::Instant::now();
        loop {
            let answer = self.get(path).await.ok();
            if is_wanted(&answer) {
                return answer;
            }
            assert!(started.elapsed() < PATIENCE, "{path} stayed at {answer}");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}
