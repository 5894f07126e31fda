//! The matrix's callers, and an unused thing for each request to act on.

use reqwest::Method;

use crate::harness::*;

pub struct Fixture {
    pub world: World,
    pub run: LocalRun,
    /// With no key, a revoked one and another workspace's.
    pub strangers: Vec<User>,
    member: User,
    keys: Vec<User>,
    digest: String,
}

/// Its model is Byline itself, so the turn fails at once. Its authority is as it was.
async fn owners_turn(world: &World) -> User {
    let (owner, thread) = (&world.owner, world.owner.thread().await);
    let model = json!({"name": "none", "api": "openai", "baseUrl": owner.url, "model": "m"});
    owner.post("/models", model).await.ok();
    owner.post("/bots", json!({"name": "helper", "model": "none"})).await.ok();
    let asking = id(&owner.say(&thread, "@helper").await).parse().unwrap();
    let entries = owner.wait_for(&thread, "signal.dispatch.started", 1).await;
    let started = &of_kind(&entries, "signal.dispatch.started")[0]["payload"];
    let turn = text(&started["turnId"]).parse().unwrap();
    world.acting_as(|system| system.in_turn(turn, asking).unwrap()).await.identified().await
}

async fn widest_rule(world: &World) -> User {
    let owner = &world.owner;
    let allow = json!({"direct": ["doc"], "create_threads": true, "turns": true, "threads": "any"});
    let steps = json!([{"do": "sleep", "for": "1d"}]);
    let new = json!({"name": "widest", "when": {"manual": true}, "allow": allow, "steps": steps});
    let rule = id(&owner.post("/rules", new).await.ok()).parse().unwrap();
    let run = id(&owner.post("/rules/widest/runs", json!({})).await.ok()).parse().unwrap();
    let cause = id(&owner.say(&owner.thread().await, "go").await).parse().unwrap();
    world.acting_as(|system| system.in_rule_run(rule, run, cause).unwrap()).await.identified().await
}

impl Fixture {
    pub async fn new() -> Self {
        let world = World::with(|config| config.stuck_after = byline_types::time::DAY).await;
        let owner = &world.owner;
        world.add_caller().await;
        let member = world.person("mia", "member").await;
        let run = LocalRun::start(owner, &owner.thread().await).await;
        let keys = vec![
            world.person("vic", "viewer").await,
            member.clone(),
            world.person("adam", "admin").await,
            owner.clone(),
            owner.with_new_key(json!({"scope": {"readOnly": true}})).await,
            owner.with_new_key(json!({"scope": {"threadIds": [owner.thread().await]}})).await,
            member.outside_bot(json!({"name": "scribe"})).await,
            run.agent.clone(),
            run.runner.clone(),
            owners_turn(&world).await,
            widest_rule(&world).await,
        ];
        let revoked = owner.with_new_key(json!({})).await;
        revoked.get("/me").await.ok();
        owner.delete(&format!("/keys/{}", revoked.key_id)).await.ok();
        let foreign = world.workspace("other").await.in_workspace("main");
        let strangers = vec![world.stranger(), revoked, foreign];
        let digest = text(&member.waiting_call().await["digest"]).into();
        Self { world, run, strangers, member, keys, digest }
    }

    /// The columns. The cookie is new each time, since one row signs it out.
    pub async fn callers(&self) -> Vec<User> {
        let stranger = self.world.stranger();
        let mut callers = self.keys.clone();
        callers.insert(4, stranger.with_cookie(stranger.sign_in("mia", PASSWORD).await));
        callers
    }

    /// Each caller's status. Only a write that succeeds uses up the things that it names.
    pub async fn try_route(&self, callers: &[User], route: &str, body: &str) -> Vec<u16> {
        let (method, path) = route.split_once(' ').unwrap();
        let (mut statuses, mut unused) = (Vec::new(), None);
        for caller in callers {
            let (path, body) = match unused.take() {
                Some(filled) => filled,
                None => (self.fill(path).await, self.fill(body).await),
            };
            let request = (caller.request(method.parse::<Method>().unwrap(), &path))
                .header("accept", "application/json, text/event-stream")
                .header("content-type", "application/json");
            let status = Reply::to(request.body(body.clone())).await.status;
            unused = (method == "GET" || status >= 400).then_some((path, body));
            statuses.push(status);
        }
        statuses
    }

    async fn fill(&self, template: &str) -> String {
        let mut filled = template.to_owned();
        let names = template.split('{').filter_map(|rest| Some(rest.split_once('}')?.0));
        let is_placeholder =
            |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_lowercase() || c == '_');
        for name in names.filter(is_placeholder) {
            filled = filled.replace(&format!("{{{name}}}"), &self.make(name).await);
        }
        filled
    }

    async fn make(&self, placeholder: &str) -> String {
        let Self { world, member, run, .. } = self;
        let (owner, thread) = (&world.owner, &run.parent);
        let name = format!("n{}", rand::random::<u64>());
        match placeholder {
            "name" => name,
            "owner" => owner.id.clone(),
            "member" => member.id.clone(),
            "new_member" => world.browser(&name, "member").await.id,
            "new_admin" => world.browser(&name, "admin").await.id,
            "invite" => id(&owner.post("/invites", json!({})).await.ok()),
            "code" => text(&owner.post("/invites", json!({})).await.ok()["code"]).into(),
            // The owner's, and open to all.
            "thread" => thread.clone(),
            "entry" => id(&owner.say(thread, "hello").await),
            "feedback" => {
                let on = id(&owner.say(thread, "hello").await);
                id(&owner.post("/feedback", json!({"resourceId": on, "rating": "up"})).await.ok())
            }
            // The member's.
            "group" => id(&member.post("/groups", json!({"name": name})).await.ok()),
            "private_entry" | "private_side" => {
                let private = member.post("/threads", json!({"title": "t", "private": true})).await;
                let entry = id(&member.say(&id(&private.ok()), "hello").await);
                match placeholder {
                    "private_entry" => entry,
                    _ => id(&member.post("/threads", json!({"rootEntryId": entry})).await.ok()),
                }
            }
            // Its service is Byline itself, which an earlier row has allowed.
            "device" => {
                let key = member.post("/push/key", json!({})).await.ok()["publicKey"].clone();
                let new = json!({"endpoint": owner.url, "p256dh": key, "auth": "A".repeat(22)});
                id(&member.post("/push/devices", new).await.ok())
            }
            "run" => LocalRun::start(owner, thread).await.id,
            "doc" => {
                let doc = owner.doc("a").await;
                owner.edit(&doc, 1, "b").await.ok();
                doc
            }
            "proposal" => owner.propose(&owner.doc("a").await, 1, "b").await,
            "kind" => {
                text(&owner.post("/kinds", json!({"name": name, "schema": {}})).await.ok()["name"])
                    .into()
            }
            "guardrail" => {
                let policy =
                    "forbid (principal, action, resource) when { principal.name == \"nobody\" };";
                id(&owner.post("/guardrails", json!({"name": name, "policy": policy})).await.ok())
            }
            // Byline itself, which is no model server and says so at once.
            "url" => owner.url.clone(),
            "model" => {
                let model =
                    json!({"name": name, "api": "openai", "baseUrl": owner.url, "model": "m"});
                id(&owner.post("/models", model).await.ok())
            }
            "budget" => {
                id(&owner.post("/budgets", json!({"period": "day", "tokens": 9})).await.ok())
            }
            "request" => {
                for turn in owner.list(&format!("/threads/{thread}/turns")).await {
                    owner.post(&format!("/turns/{}/stop", id(&turn)), json!({})).await.ok();
                }
                owner.say(thread, "@scribe").await;
                id(&self.keys[6].get("/requests?wait=60").await.items()[0])
            }
            "settled_turn" => {
                let turn = Box::pin(self.make("request")).await;
                owner.post(&format!("/turns/{turn}/stop"), json!({})).await.ok();
                turn
            }
            "host" => owner.url.trim_start_matches("http://").into(),
            "destination" => {
                owner.post("/destinations", json!({"name": name, "url": owner.url})).await.ok();
                name
            }
            "environment" => {
                let agent = json!({"protocol": "command", "command": ["true"]});
                owner.post("/environments", json!({"name": name, "agent": agent})).await.ok();
                name
            }
            "rule" | "hook" => {
                let when = if placeholder == "hook" {
                    json!({"webhook": true})
                } else {
                    json!({"manual": true})
                };
                let steps = json!([{"do": "sleep", "for": "1d"}]);
                owner
                    .post("/rules", json!({"name": name, "when": when, "steps": steps}))
                    .await
                    .ok();
                name
            }
            "failed" => {
                let step = json!({"do": "edit", "artifact": "absent", "append": "t"});
                id(&owner.run_step(&name, step, thread, "failed").await)
            }
            // The member's.
            "approval" => {
                let step = json!({"do": "approval", "text": "t", "approvers": ["mia"]});
                let run = id(&owner.run_step(&name, step, thread, "waiting").await);
                let approvals = owner.list("/approvals").await;
                id(approvals.iter().find(|approval| approval["runId"] == *run).unwrap())
            }
            "call" => id(&member.waiting_call().await),
            // That of every `{call}`.
            "digest" => self.digest.clone(),
            "held" => {
                let edit =
                    json!({"artifactId": owner.doc("a").await, "baseVersion": 1, "content": "b"});
                let opened =
                    member.have_called("edit_artifact", edit, "signal.proposal.opened").await;
                text(&opened["payload"]["proposalId"]).into()
            }
            "answer" => id(&self.keys[6].say(thread, "hello").await),
            "mention" => {
                let mention = id(&owner.say(thread, "@mia").await);
                while !member
                    .get("/inbox?limit=1")
                    .await
                    .items()
                    .iter()
                    .any(|item| id(item) == mention)
                {}
                mention
            }
            "private_file" => {
                let path = format!("/threads/{}/attachments?name=a", member.private_thread().await);
                id(&member.post(&path, json!("content")).await.ok())
            }
            "secret" => id(&member
                .post("/secrets", json!({"name": "KEY", "value": "a long value"}))
                .await
                .ok()),
            "key" => member.with_new_key(json!({})).await.key_id,
            "bot" => id(&member.post("/bots", json!({"name": name})).await.ok()),
            "idle" => owner.thread().await,
            "leak" => owner.doc("hunter22").await,
            "leaky_proposal" => owner.propose(&owner.doc("a").await, 1, "hunter22").await,
            "private" => member.private_thread().await,
            "private_doc" => member.private_doc("a").await,
            "grant" => {
                let bot = member.outside_bot(json!({"name": name})).await;
                member.grant(&member.private_thread().await, &bot, "viewer").await
            }
            other => panic!("the fixture makes no {other}"),
        }
    }
}
